package redact

// Margin is longer than any secret. [Redactor.Part] needs that much text on each side of a part.
const Margin = 8 << 10

// Part returns s[from:to] redacted, even where one of its ends cuts through a secret.
func (r *Redactor) Part(s string, from, to int) string {
	start, end := max(from-Margin, 0), min(to+Margin, len(s))
	before, whole, after := r.Text(s[start:from]), r.Text(s[start:end]), r.Text(s[to:end])
	for before != "" && whole != "" && before[0] == whole[0] {
		before, whole = before[1:], whole[1:]
	}
	for after != "" && whole != "" && after[len(after)-1] == whole[len(whole)-1] {
		after, whole = after[:len(after)-1], whole[:len(whole)-1]
	}
	return whole
}
