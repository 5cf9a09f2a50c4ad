package documents

import (
	"archive/zip"
	"encoding/xml"
	"slices"
	"strconv"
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
	// The first holds the root.
	open, text := []node{{}}, []byte(nil)
	for decoder := xml.NewDecoder(file); open[0].children == nil; {
		token, err := decoder.RawToken()
		switch token := token.(type) {
		case nil:
			return node{}, err
		case xml.StartElement:
			open, text = append(open, node{name: token.Name.Local, attrs: token.Attr}), text[:0]
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			ended, parent := open[len(open)-1], len(open)-2
			if ended.name != token.Name.Local || parent < 0 {
				return node{}, errDamaged
			}
			open, ended.text, text = open[:parent+1], string(text), text[:0]
			open[parent].children = append(open[parent].children, ended)
		}
	}
	return open[0].children[0], nil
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
