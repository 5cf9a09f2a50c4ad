package documents

import (
	"archive/zip"
	"net/url"
	"path"
)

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
