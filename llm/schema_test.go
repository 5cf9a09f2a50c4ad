package llm_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"bridge/e2e/fake/model"
	"bridge/llm"
)

// object returns the schema of an object with the given members in its properties.
func object(members string) string { return `{"type":"object","properties":{` + members + `}}` }

var plainForms = map[string]struct{ declared, plain string }{
	"no input":     {`{"type":"object","additionalProperties":false}`, object("")},
	"not a schema": {`[1`, object("")},
	"order and required": {
		`{"properties":{"z":{"type":"integer"},"a":{"type":"boolean"},"never":false},"required":["a","gone","a"]}`,
		`{"type":"object","properties":{"z":{"type":"integer"},"a":{"type":"boolean"}},"required":["a"]}`,
	},
	"a list of types": {
		object(`"a":{"type":["null","array"],"items":{"type":["null","integer"]},"description":"<b>"}`),
		object(`"a":{"type":"array","description":"<b>","items":{"type":"integer"}}`),
	},
	"optional as a branch": {
		object(`"a":{"anyOf":[{"type":"null"},{"type":"integer"},{"type":"string"}],"default":null,"title":"A"}`),
		object(`"a":{"type":"integer"}`),
	},
	"no types": {
		object(`"a":true,"b":{"type":"array"},"c":{"prefixItems":[{"const":1}]},"d":{"properties":{"e":{}}}`),
		object(`"a":{"type":"string"},"b":{"type":"array","items":{"type":"string"}},` +
			`"c":{"type":"array","items":{"type":"number","description":"(allowed: 1)"}},"d":` + object(`"e":{"type":"string"}`)),
	},
	"any keys": {
		object(`"a":{"type":"object","properties":{},"additionalProperties":{"type":"string"}}`),
		object(`"a":{"type":"object"}`),
	},
	"enums": {
		object(`"a":{"enum":["x","",null]},"b":{"type":"integer","enum":[1, 2]},"c":{"oneOf":[{"const":"x"},{"const":"y"}]}`),
		object(`"a":{"type":"string","enum":["x"]},"b":{"type":"integer","description":"(allowed: [1,2])"},` +
			`"c":{"type":"string","enum":["x","y"]}`),
	},
	"limits": {
		object(`"a":{"type":"string","description":"Day","format":"date"},` +
			`"b":{"type":"integer","minimum":1,"maximum":9007199254740991,"default":5,"exclusiveMinimum":true}`),
		object(`"a":{"type":"string","description":"Day (format: date)"},` +
			`"b":{"type":"integer","description":"(minimum: 1; default: 5)"}`),
	},
	"branches at the top": {
		`{"anyOf":[{"type":"string"},{"properties":{"kind":{"const":"page"},"id":{"type":"integer"}},"required":["kind","id"]},` +
			`{"properties":{"kind":{"const":"link"},"url":{}},"required":["kind","url"]}],` +
			`"allOf":[{"properties":{"dry":{"type":"boolean"}}},{"required":["dry"]}]}`,
		`{"type":"object","properties":{"dry":{"type":"boolean"},"kind":{"type":"string","enum":["page","link"]},` +
			`"id":{"type":"integer"},"url":{"type":"string"}},"required":["dry","kind"]}`,
	},
	"references": {
		`{"$ref":"#/definitions/in","definitions":{"a.b/c d":{"type":"integer","description":"theirs"},"in":` +
			object(`"a":{"$ref":"#/definitions/a.b~1c%20d","description":"ours"},"b":{"$ref":"other.json"}`) + `}}`,
		object(`"a":{"type":"integer","description":"ours"},"b":{"type":"string"}`),
	},
	"cycles": {
		`{"properties":{"tree":{"$ref":"#/$defs/n"},"again":{"$ref":"#"}},"$defs":{"n":` +
			object(`"kids":{"type":"array","items":{"$ref":"#/$defs/n"}}`) + `}}`,
		object(`"tree":` + object(`"kids":{"type":"array","items":{"type":"object"}}`) + `,"again":{"type":"object"}`),
	},
	"odd names": {
		`{"properties":{"$top":{"type":"integer"},"q":{}},"required":["$top"]}`,
		`{"type":"object","description":"More properties: {\"$top\":{\"type\":\"integer\"}}","properties":{"q":{"type":"string"}}}`,
	},
}

func TestSchemasAreMadePlain(t *testing.T) {
	for name, c := range plainForms {
		if got := llm.PlainSchema([]byte(c.declared)); string(got) != c.plain {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.plain)
		}
	}
}

// checkPlain says what is wrong with the plain form of a schema.
func checkPlain(declared []byte) error {
	plain := llm.PlainSchema(declared)
	if !json.Valid(plain) || !utf8.Valid(plain) {
		return fmt.Errorf("%q is not JSON", plain)
	}
	if err := model.CheckSchema(plain); err != nil {
		return fmt.Errorf("%s is refused: %w", plain, err)
	}
	if again := llm.PlainSchema(plain); string(again) != string(plain) {
		return fmt.Errorf("%s is changed again, to %s", plain, again)
	}
	return nil
}

func TestReferencesThatMultiplyAndDeepSchemasStaySmall(t *testing.T) {
	var levels []string
	for i := range 40 {
		next := fmt.Sprintf(`{"$ref":"#/$defs/%d"}`, i+1)
		levels = append(levels, fmt.Sprintf(`"%d":%s`, i, object(`"a":`+next+`,"b":`+next+`,"c":`+next)))
	}
	for _, declared := range []string{
		`{"$ref":"#/$defs/0","$defs":{` + strings.Join(levels, ",") + `}}`,
		strings.Repeat(`{"properties":{"a":`, 5000) + "{}" + strings.Repeat("}}", 5000),
	} {
		if err := checkPlain([]byte(declared)); err != nil {
			t.Errorf("%.300v", err)
		}
		if size := len(llm.PlainSchema([]byte(declared))); size > 100<<10 {
			t.Errorf("%d bytes became %d", len(declared), size)
		}
	}
}

func drawSchema(t *rapid.T, depth int) string {
	simple := []string{
		`"type":"object"`, `"type":"array"`, `"type":"STRING"`, `"type":["null","integer"]`, `"type":"null"`, `"type":7`,
		`"enum":["a","",1]`, `"enum":[]`, `"const":{}`, `"required":["a","$b","c"]`, `"required":true`, `"format":"uri"`,
		`"$ref":"#"`, `"$ref":"#/properties/a"`, `"$ref":"#/$defs/a"`, `"description":"d"`, `"additionalProperties":false`,
	}
	nesting := []string{
		`"properties":{"a":@,"$b":@}`, `"$defs":{"a":@}`, `"items":@`, `"items":[@,@]`, `"not":@`,
		`"anyOf":[@,@]`, `"oneOf":[@,true]`, `"allOf":[@,@]`,
	}
	members := rapid.SliceOfN(rapid.SampledFrom(simple), 0, 3).Draw(t, "keywords")
	if depth > 0 {
		for _, member := range rapid.SliceOfN(rapid.SampledFrom(nesting), 0, 2).Draw(t, "nesting") {
			for strings.Contains(member, "@") {
				member = strings.Replace(member, "@", drawSchema(t, depth-1), 1)
			}
			members = append(members, member)
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestEveryProviderAcceptsThePlainFormOfAnySchema(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if err := checkPlain([]byte(drawSchema(t, 3))); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzPlainSchema(f *testing.F) {
	for _, c := range plainForms {
		f.Add([]byte(c.declared))
	}
	f.Fuzz(func(t *testing.T, declared []byte) {
		if err := checkPlain(declared); err != nil {
			t.Fatal(err)
		}
	})
}
