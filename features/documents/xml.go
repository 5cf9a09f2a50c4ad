package documents

import (
	"archive/zip"
	"encoding/xml"
	"net/url"
	"path"
	"slices"
	"strconv"

	"golang.org/x/net/html/charset"
)

// node is an XML element, without its namespace. The zero node stands for a missing element, and has no attributes or children.
type node struct {
	name string
	// text is the character data after the last child, and before that between the element and the tag before it.
	text, before string
	attrs        []xml.Attr
	children     []node
}

func readXML(archive *zip.Reader, name string) (node, error) {
	file, err := archive.Open(name)
	if err != nil {
		return node{}, err
	}
	defer file.Close()
	decoder := xml.NewDecoder(file)
	decoder.CharsetReader = charset.NewReaderLabel
	start, err := nextElement(decoder)
	if err != nil {
		return node{}, err
	}
	return readElement(decoder, start)
}

// nextElement skips to the start of the next element, at any depth.
func nextElement(decoder *xml.Decoder) (xml.StartElement, error) {
	for {
		token, err := decoder.RawToken()
		if start, ok := token.(xml.StartElement); ok || err != nil {
			return start, err
		}
	}
}

// readElement reads the rest of an element whose start has been read.
func readElement(decoder *xml.Decoder, start xml.StartElement) (node, error) {
	open := []node{{name: start.Name.Local, attrs: start.Attr}}
	var text []byte
	for {
		token, err := decoder.RawToken()
		switch token := token.(type) {
		case nil:
			return node{}, err
		case xml.StartElement:
			open = append(open, node{name: token.Name.Local, attrs: token.Attr, before: string(text)})
			text = text[:0]
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			ended, parent := open[len(open)-1], len(open)-2
			ended.text = string(text)
			text = text[:0]
			if ended.name != token.Name.Local {
				return node{}, errDamaged
			} else if parent < 0 {
				return ended, nil
			}
			open = open[:parent+1]
			open[parent].children = append(open[parent].children, ended)
		}
	}
}

func (n node) exists() bool { return n.name != "" }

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

// isOn reads an on/off property, which is also on if it is present with no value.
func isOn(property node) bool {
	return property.exists() && (property.attr("val") == "" || isTrue(property.attr("val")))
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

// index maps each value of an attribute to the first child that has it.
func (n node) index(attr string) map[string]node {
	found := map[string]node{}
	for _, child := range slices.Backward(n.children) {
		found[child.attr(attr)] = child
	}
	delete(found, "")
	return found
}

// value returns the val attribute of a child, which is how Word stores most properties.
func (n node) value(name string) string { return n.child(name).attr("val") }

func (n node) number(name string) int { return integer(n.value(name)) }

// integer returns zero for a text that is not a number.
func integer(text string) int {
	number, _ := strconv.Atoi(text)
	return number
}

// relation leads from one part of an Office file to another.
type relation struct{ kind, part string }

// relations are indexed by their ids.
type relations map[string]relation

// readRelations returns the relations of a part, which may have none.
func readRelations(archive *zip.Reader, part string) relations {
	list, _ := readXML(archive, path.Join(path.Dir(part), "_rels", path.Base(part)+".rels"))
	found := relations{}
	for _, link := range list.children {
		found[link.attr("Id")] = relation{path.Base(link.attr("Type")), partName(part, link.attr("Target"))}
	}
	return found
}

// ofKind returns the part that a relation of that kind leads to, or "". It is for kinds that occur only once.
func (r relations) ofKind(kind string) string {
	for _, link := range r {
		if link.kind == kind {
			return link.part
		}
	}
	return ""
}

// partName returns the name in an archive of what one part refers to.
func partName(from, address string) string {
	if parsed, err := url.Parse(address); err == nil {
		address = parsed.Path
	}
	if path.IsAbs(address) {
		return path.Clean(address)[1:]
	}
	return path.Join(path.Dir(from), address)
}
