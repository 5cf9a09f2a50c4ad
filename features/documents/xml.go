package documents

import (
	"archive/zip"
	"encoding/xml"
	"slices"
	"strconv"

	"golang.org/x/net/html/charset"
)

// node is an element of an Office file, without its namespace. Looking into one that is missing finds nothing.
type node struct {
	name string
	// text follows the last child.
	text     string
	attrs    []xml.Attr
	children []node
}

func readXML(archive *zip.Reader, name string) (node, error) {
	file, err := archive.Open(name)
	if err != nil {
		return node{}, err
	}
	defer file.Close()
	decoder := xml.NewDecoder(file)
	decoder.CharsetReader = charset.NewReaderLabel
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return node{}, err
		} else if start, ok := token.(xml.StartElement); ok {
			return readElement(decoder.RawToken, start)
		}
	}
}

// readElement reads on to the end of an element that has started.
func readElement(next func() (xml.Token, error), start xml.StartElement) (node, error) {
	open, text := []node{{name: start.Name.Local, attrs: start.Attr}}, []byte(nil)
	for {
		token, err := next()
		switch token := token.(type) {
		case nil:
			return node{}, err
		case xml.StartElement:
			open, text = append(open, node{name: token.Name.Local, attrs: token.Attr}), text[:0]
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			ended, parent := open[len(open)-1], len(open)-2
			if ended.text, text = string(text), text[:0]; ended.name != token.Name.Local {
				return node{}, errDamaged
			} else if parent < 0 {
				return ended, nil
			}
			open = open[:parent+1]
			open[parent].children = append(open[parent].children, ended)
		}
	}
}

// relation returns an attribute that has a prefix. A slide has both an id and an r:id.
func (n node) relation(name string) string {
	for _, attr := range n.attrs {
		if attr.Name.Local == name && attr.Name.Space != "" {
			return attr.Value
		}
	}
	return ""
}

// descendants returns the outermost elements of a name, in order.
func (n node) descendants(name string) (found []node) {
	for _, child := range n.children {
		if child.name == name {
			found = append(found, child)
		} else {
			found = append(found, child.descendants(name)...)
		}
	}
	return found
}

func (n node) descendant(name string) node {
	if found := n.descendants(name); found != nil {
		return found[0]
	}
	return node{}
}

func isTrue(value string) bool { return value == "1" || value == "true" || value == "on" }

// isOn reads a switch, which is on if it is there with no value.
func isOn(property node) bool {
	return property.name != "" && (property.attr("val") == "" || isTrue(property.attr("val")))
}

func (n node) attr(name string) string {
	for _, attr := range n.attrs {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

func (n node) first(match func(node) bool) node {
	if at := slices.IndexFunc(n.children, match); at >= 0 {
		return n.children[at]
	}
	return node{}
}

func (n node) child(name string) node { return n.first(func(c node) bool { return c.name == name }) }

// find returns the child whose attribute has a value.
func (n node) find(attr, value string) node {
	return n.first(func(c node) bool { return c.attr(attr) == value })
}

// index is find for many children.
func (n node) index(attr string) map[string]node {
	found := map[string]node{}
	for _, child := range slices.Backward(n.children) {
		found[child.attr(attr)] = child
	}
	delete(found, "")
	return found
}

// value returns a property of Word's, which is a child with a val.
func (n node) value(name string) string { return n.child(name).attr("val") }

func (n node) number(name string) int {
	number, _ := strconv.Atoi(n.value(name))
	return number
}
