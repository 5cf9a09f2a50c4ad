package whisper

import "slices"

// maxPrompt is the most tokens that names may take. Each costs time, and a long list misleads.
const maxPrompt = 96

// prompt returns the first names that fit, as if they had been said just before. Whisper then spells them that way.
func (m *Model) prompt(names []string) []int32 {
	tokens := []int32{m.Markers.NoTimestamps - 2} // It marks earlier text.
	for _, name := range names {
		spelled := m.tokenise(" " + name)
		if len(tokens)+len(spelled) >= maxPrompt {
			break
		}
		tokens = append(append(tokens, spelled...), m.ranks[","])
	}
	if len(tokens) == 1 {
		return nil
	}
	tokens[len(tokens)-1] = m.ranks["."]
	return tokens
}

// tokenise joins the bytes of a word pair by pair. A token's number is its rank, and the lowest is joined first.
func (m *Model) tokenise(word string) (tokens []int32) {
	parts := make([]string, len(word))
	for i := range parts {
		parts[i] = word[i : i+1]
	}
	for {
		at, lowest := -1, m.Markers.End
		for i := 1; i < len(parts); i++ {
			if rank, known := m.ranks[parts[i-1]+parts[i]]; known && rank < lowest {
				at, lowest = i, rank
			}
		}
		if at < 0 {
			break
		}
		parts = slices.Replace(parts, at-1, at+1, parts[at-1]+parts[at])
	}
	for _, part := range parts {
		tokens = append(tokens, m.ranks[part])
	}
	return tokens
}
