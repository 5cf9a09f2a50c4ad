package documents

import (
	"archive/zip"
	"encoding/xml"
	"strconv"
)

// node is an element of an Office file. Looking into one that is missing finds nothing.
type node struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []node     `xml:",any"`
}

func readXML(archive *zip.Reader, name string) (root node, err error) {
	file, err := archive.Open(name)
	if err != nil {
		return root, err
	}
	defer file.Close()
	err = xml.NewDecoder(file).Decode(&root)
	return root, err
}

func (n node) attr(name string) string {
	for _, attr := range n.Attrs {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

func (n node) child(name string) node {
	for _, child := range n.Children {
		if child.XMLName.Local == name {
			return child
		}
	}
	return node{}
}

// find returns the child whose attribute has a value.
func (n node) find(attr, value string) node {
	for _, child := range n.Children {
		if value != "" && child.attr(attr) == value {
			return child
		}
	}
	return node{}
}

// value returns a property of Word's, which is a child with a val.
func (n node) value(name string) string { return n.child(name).attr("val") }

func (n node) number(name string) int {
	number, _ := strconv.Atoi(n.value(name))
	return number
}
