package pdflayout

import (
	"cmp"
	"math"
	"slices"

	"bridge/internal/notation"
)

// struckGlyphs finds the glyphs that a rule runs through. A long rule behind a short text, as in a chart, strikes nothing.
func struckGlyphs(glyphs []Glyph, horizontal []Box) []bool {
	struck := make([]bool, len(glyphs))
	for _, rule := range horizontal {
		var crossed []int
		covered := 0.0
		for i, g := range glyphs {
			height, middle := rule.midY()-g.Y, (g.Left+g.Right)/2
			if height > 0.15*g.Size && height < 0.55*g.Size && rule.Left < middle && middle < rule.Right {
				crossed = append(crossed, i)
				covered = covered + g.Right - g.Left
			}
		}
		if covered > 0.3*rule.Width() {
			for _, i := range crossed {
				struck[i] = true
			}
		}
	}
	return struck
}

// markScripts finds raised and lowered words, and puts them on the baseline of their line.
func markScripts(words []word) {
	// base is the last word on the baseline, stretched over the scripts that follow it.
	var base word
	for i := range words {
		w := &words[i]
		switch position := w.positionBeside(base); {
		case position != notation.Baseline && w.Left > base.Left:
			if w.startsLine() || w.Left-base.Right < 0.15*base.Size {
				w.before = ""
			}
			w.style.Position, w.Y, base.Right = position, base.Y, max(base.Right, w.Right)
		case i+1 < len(words) && w.Size < 0.9*words[i+1].Size && w.Left < words[i+1].Left && w.positionBeside(words[i+1]) != notation.Baseline:
			w.style.Position, w.Y = w.positionBeside(words[i+1]), words[i+1].Y // as in ¹⁴C
		default:
			base = *w
		}
	}
}

func (w word) positionBeside(base word) notation.Position {
	if w.Size == 0 || base.Size == 0 {
		return notation.Baseline
	}
	shift, distance, scale := (w.Y-base.Y)/base.Size, w.distance(base)/base.Size, w.Size/base.Size
	smaller := scale < 0.9 && scale > 0.45 && distance < 0.4
	// At full size, only a clear step from a word that it touches counts.
	stepped := math.Abs(scale-1) <= 0.1 && math.Abs(distance) < 0.15 && math.Abs(shift) > 0.2
	switch {
	case !smaller && !stepped:
	case shift > 0.15 && shift < 0.7:
		return notation.Raised
	case shift < -0.06 && shift > -0.65:
		return notation.Lowered
	}
	return notation.Baseline
}

// joinFractions takes a rule for a fraction's bar if it just fits the words above and below it,
// and a line of text goes on beside it. An underlined word, or a sum in a table, has no such line.
func joinFractions(words []word, horizontal, vertical []Box) []word {
	slices.SortFunc(horizontal, func(a, b Box) int { return cmp.Compare(a.Width(), b.Width()) }) // inner fractions first
	for _, bar := range horizontal {
		y := bar.midY()
		within := func(w word) bool { return w.Left > bar.Left-1.5 && w.Right < bar.Right+1.5 }
		isAbove := func(w word) bool { return within(w) && w.Y > y && w.Y < y+1.2*w.Size }
		isBelow := func(w word) bool { return within(w) && w.Y < y-0.3*w.Size && w.Y > y-1.6*w.Size }
		beside := slices.IndexFunc(words, func(w word) bool {
			distance := max(w.Left-bar.Right, bar.Left-w.Right)
			return y > w.Y+0.1*w.Size && y < w.Y+0.6*w.Size && distance > -1 && distance < 1.5*w.Size
		})
		if beside < 0 || !slices.ContainsFunc(words, isAbove) || !slices.ContainsFunc(words, isBelow) ||
			slices.ContainsFunc(vertical, bar.touches) {
			continue
		}
		rest, above, _ := extract(words, isAbove)
		rest, below, _ := extract(rest, isBelow)
		if widest := max(extent(above).Width(), extent(below).Width()); widest < 0.7*bar.Width()-4 {
			continue
		}
		markScripts(above)
		markScripts(below)
		fraction := Glyph{notation.Fraction(join(above), join(below)), bar.Left, bar.Right, words[beside].Y, words[beside].Size}
		words = insert(rest, word{Glyph: fraction})
	}
	return words
}

// extent returns a box from the left of some words to their right, with no height.
func extent(words []word) Box {
	box := Box{Left: math.Inf(1), Right: math.Inf(-1)}
	for _, w := range words {
		box.Left, box.Right = min(box.Left, w.Left), max(box.Right, w.Right)
	}
	return box
}
