package documents

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"bridge/internal/notation"
)

// odfStyleName tells styles apart. The family of a font or a list's style is the name of its element.
type odfStyleName struct{ family, name string }

var odfOutline = odfStyleName{family: "outline-style"}

func (o *odfReader) addStyles(groups ...node) {
	for _, group := range groups {
		for _, style := range group.children {
			family := cmp.Or(style.attr("family"), style.name)
			if family == odfOutline.family {
				o.styles[odfOutline] = style
			}
			if name := style.attr("name"); name != "" {
				o.styles[odfStyleName{family, name}] = style
			}
			// A conditional format uses the name that people see.
			if shown := (odfStyleName{family, style.attr("display-name")}); shown.name != "" && !o.styles[shown].exists() {
				o.styles[shown] = style
			}
		}
	}
}

// styleChain returns a style and those that it is based on, the nearest first.
func (o *odfReader) styleChain(family, name string) (chain []node) {
	for style := o.styles[odfStyleName{family, name}]; style.exists() && len(chain) < longestStyleChain; {
		chain = append(chain, style)
		style = o.styles[odfStyleName{family, style.attr("parent-style-name")}]
	}
	return chain
}

// styled returns a context with a style applied.
func (o *odfReader) styled(in odfContext, family, name string) odfContext {
	hidden := false
	for _, style := range slices.Backward(o.styleChain(family, name)) {
		properties := style.child("text-properties")
		if line := cmp.Or(properties.attr("text-line-through-style"), properties.attr("text-line-through-type")); line != "" {
			in.Struck = line != "none"
		}
		if position := properties.attr("text-position"); position != "" {
			in.Position = odfPosition(position)
		}
		if display := properties.attr("display"); display != "" {
			hidden = display == "none"
		}
		font := properties.attr("font-name")
		declared := o.styles[odfStyleName{"font-face", font}].attr("font-family")
		in.font = strings.Trim(cmp.Or(declared, properties.attr("font-family"), font, in.font), `'"`)
	}
	in.Hidden = in.Hidden || hidden
	return in
}

// odfPosition reads a shift and a size, as in "super 58%" or "-33% 100%". A slight shift counts only if the text is also made smaller.
func odfPosition(value string) notation.Position {
	written, size, _ := strings.Cut(value, " ")
	shift, _ := strconv.ParseFloat(strings.TrimSuffix(written, "%"), 64)
	least := 15.0
	if size != "" && size != "100%" {
		least = 1
	}
	switch {
	case written == "super" || shift >= least:
		return notation.Raised
	case written == "sub" || shift <= -least:
		return notation.Lowered
	}
	return notation.Baseline
}
