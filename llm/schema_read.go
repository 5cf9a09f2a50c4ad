package llm

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// maxSchemaDepth counts references and branches too. Gemini takes 32 levels.
	maxSchemaDepth = 24
	// maxInlined bounds the bytes that references add, since they can multiply each other.
	maxInlined    = 64 << 10
	maxHintLength = 80
)

var schemaTypes = []string{"string", "integer", "number", "boolean", "array", "object", "null"}

var valueTypes = map[gjson.Type]string{gjson.String: "string", gjson.Number: "number", gjson.True: "boolean", gjson.False: "boolean"}

// schemaReader reads a schema of any draft. It skips whatever is malformed.
type schemaReader struct {
	root    gjson.Result
	inlined int
	// open holds the references that are being inlined.
	open []string
	// outlines holds what stands in for a reference that is not inlined.
	outlines map[string]plainSchema
}

// readSchema returns the object that a schema describes.
func readSchema(schema []byte) plainSchema {
	valid := strings.ToValidUTF8(string(schema), "\uFFFD")
	r := schemaReader{root: gjson.Parse(valid), open: []string{"#"}, outlines: map[string]plainSchema{}}
	object := r.read(r.root, 0, "object")
	object.Type = "object"
	return object.normalised()
}

// read folds a schema's references and branches into it. Of a choice of types it takes the one
// that is wanted, if that is not empty, and else the first.
func (r *schemaReader) read(node gjson.Result, depth int, wanted string) plainSchema {
	s := outline(node)
	if depth >= maxSchemaDepth {
		return s
	}
	depth++
	wanted = cmp.Or(wanted, s.Type)
	if declared := node.Get("properties"); declared.IsObject() {
		for name, inner := range declared.ForEach {
			if inner.Type != gjson.False && s.Properties.index(name.Str) < 0 {
				s.Properties = append(s.Properties, property{name.Str, r.read(inner, depth, "")})
			}
		}
	}
	s.Required = stringsIn(node.Get("required"))
	// A tuple lists a schema for each place.
	s.Items = r.choice(slices.Concat(node.Get("prefixItems").Array(), node.Get("items").Array()), depth, "")
	if ref := node.Get("$ref"); ref.Type == gjson.String {
		s = intersection(s, r.inline(ref.Str, depth, wanted))
	}
	for _, part := range node.Get("allOf").Array() {
		s = intersection(s, r.read(part, depth, wanted))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if chosen := r.choice(node.Get(keyword).Array(), depth, wanted); chosen != nil {
			s = intersection(s, *chosen)
		}
	}
	return s
}

// choice folds alternatives into one, or returns nil if there are none but null.
func (r *schemaReader) choice(branches []gjson.Result, depth int, wanted string) *plainSchema {
	var chosen *plainSchema
	for _, branch := range branches {
		s := r.read(branch, depth, wanted)
		if s.Type == "null" || wanted != "" && s.Type != "" && s.Type != wanted {
			continue
		}
		if chosen != nil {
			s = union(*chosen, s)
		}
		chosen = &s
	}
	return chosen
}

// inline reads what a reference points to. In a cycle, or past the limit, it gives only an outline.
func (r *schemaReader) inline(ref string, depth int, wanted string) plainSchema {
	if slices.Contains(r.open, ref) || r.inlined > maxInlined {
		if _, known := r.outlines[ref]; !known {
			r.outlines[ref] = plainSchema{Type: cmp.Or(outline(r.find(ref)).Type, "object")}
		}
		return r.outlines[ref]
	}
	target := r.find(ref)
	r.inlined += len(ref) + len(target.Raw)
	r.open = append(r.open, ref)
	s := r.read(target, depth, wanted)
	r.open = r.open[:len(r.open)-1]
	return s
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// find follows a JSON pointer within the schema. Any other reference leads to nothing.
func (r *schemaReader) find(ref string) gjson.Result {
	if unescaped, err := url.PathUnescape(ref); err == nil {
		ref = unescaped
	}
	steps := strings.Split(ref, "/")
	if steps[0] != "#" {
		return gjson.Result{}
	}
	node := r.root
	for _, step := range steps[1:] {
		node = node.Get(gjson.Escape(pointerEscapes.Replace(step)))
	}
	return node
}

// outline reads the keywords that hold no other schema.
func outline(node gjson.Result) plainSchema {
	if !node.IsObject() {
		return plainSchema{}
	}
	values := node.Get("enum")
	if !values.IsArray() {
		values = node.Get("const")
	}
	s := plainSchema{Type: typeOf(node, values.Array()), Enum: stringsIn(values)}
	var hints []string
	if s.Enum == nil && len(values.Array()) > 0 {
		hints = append(hints, "allowed: "+values.Get("@ugly").Raw)
	}
	for _, keyword := range []string{"format", "pattern", "minimum", "maximum", "default"} {
		// A huge number is only the range of an integer type.
		hint := node.Get(keyword)
		if hint.Type != gjson.Null && len(hint.Raw) <= maxHintLength && math.Abs(hint.Num) < math.MaxInt32 {
			hints = append(hints, keyword+": "+cmp.Or(hint.Str, hint.Raw))
		}
	}
	s.Description = node.Get("description").Str
	if hints != nil {
		s.Description = strings.TrimSpace(s.Description + " (" + strings.Join(hints, "; ") + ")")
	}
	return s
}

// typeOf returns the first declared type, else the one that the other keywords imply, else "".
// It is "null" only if nothing else is allowed.
func typeOf(node gjson.Result, values []gjson.Result) string {
	var types []string
	for _, name := range stringsIn(node.Get("type")) {
		name = strings.ToLower(name)
		if slices.Contains(schemaTypes, name) {
			types = append(types, name)
		}
	}
	if node.Get("properties").IsObject() {
		types = append(types, "object")
	}
	if node.Get("items").Exists() || node.Get("prefixItems").Exists() {
		types = append(types, "array")
	}
	for _, value := range values {
		if name, known := valueTypes[value.Type]; known {
			types = append(types, name)
		}
	}
	if at := slices.IndexFunc(types, func(name string) bool { return name != "null" }); at >= 0 {
		return types[at]
	}
	return cmp.Or(types...)
}

// stringsIn returns the strings in a list, or the one that stands alone.
func stringsIn(list gjson.Result) (found []string) {
	for _, value := range list.Array() {
		if value.Type == gjson.String {
			found = append(found, value.Str)
		}
	}
	return found
}
