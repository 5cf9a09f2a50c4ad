package office

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"bridge/internal/lazy"
)

// number is a cell's text read as an amount.
type number struct {
	value    float64
	decimals int
	grouped  bool
	// before and after are the signs of a currency or of a percentage, with their spaces.
	before, after string
}

var (
	amountPattern = lazy.Regexp(`^([-−]?)(\p{Sc} ?)?(-?)(\d[\d.,\p{Zs}]*\d|\d)(\p{Zs}?[\p{Sc}%元])?$`)
	// These capture the whole part and the fraction.
	pointPattern = lazy.Regexp(`^(0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,2}(?:\p{Zs}\d{3})+)(?:\.(\d+))?$`)
	commaPattern = lazy.Regexp(`^(0|[1-9]\d*|[1-9]\d{0,2}(?:\.\d{3})+|[1-9]\d{0,2}(?:\p{Zs}\d{3})+)(?:,(\d+))?$`)
	// twoReadings matches an amount whose only sign may mark either its thousands or its fraction.
	twoReadings = lazy.Regexp(`^\D*[1-9]\d{0,2}[.,]\d{3}\D*$`)
	// labelHeader is the header of a column whose digits name something.
	labelHeader = lazy.Regexp(`(?i)(^|\PL)(id|tel|(tele)?phones?|mobile|fax|zip|postcode|code|iban|sku|pin|` +
		`тел|телефоны?|инн|код|индекс|артикул)(\PL|$)|电话|手机|邮编|编号|账号|证号`)
)

const (
	// exactDigits is how many digits a spreadsheet keeps.
	exactDigits = 15
	// labelDigits is the length from which bare digits are more often a phone number or an id than an amount.
	labelDigits = 10
)

// signs says which decimal signs some amounts have beyond doubt.
type signs struct{ point, comma bool }

func (s signs) with(other signs) signs { return signs{s.point || other.point, s.comma || other.comma} }

// signsIn returns the decimal sign of a cell, if it is an amount that can have no other.
func signsIn(written string) signs {
	parts := amountPattern().FindStringSubmatch(written)
	if parts == nil {
		return signs{}
	}
	point, comma := pointPattern().FindStringSubmatch(parts[4]), commaPattern().FindStringSubmatch(parts[4])
	return signs{point: comma == nil && point != nil && point[2] != "", comma: point == nil && comma != nil && comma[2] != ""}
}

// readAmount reads an amount such as "1,250" by the signs of its column, or else by those of its sheet. It stays text if
// they disagree, or if money would get three decimals that its own column does not bear out.
func readAmount(written string, column, sheet signs) (number, bool) {
	known := cmp.Or(column, sheet)
	n, ok := readNumber(written, known.comma)
	if !ok || !twoReadings().MatchString(written) {
		return n, ok
	}
	inDoubt := known.point && known.comma || n.isMoney() && n.decimals > 0 && column == signs{}
	return n, !inDoubt
}

// readNumber reads an amount. decimalComma settles what "1,250" is. "1.250" is then in doubt, and stays text.
func readNumber(written string, decimalComma bool) (n number, ok bool) {
	parts := amountPattern().FindStringSubmatch(written)
	if parts == nil || parts[1] != "" && parts[3] != "" {
		return n, false
	}
	point, comma := pointPattern().FindStringSubmatch(parts[4]), commaPattern().FindStringSubmatch(parts[4])
	digits := point
	if point == nil || comma != nil && decimalComma {
		digits = comma
	}
	if digits == nil || decimalComma && point != nil && comma != nil && strings.Contains(parts[4], ".") {
		return n, false
	}
	whole := strings.Map(onlyDigits, digits[1])
	n = number{decimals: len(digits[2]), grouped: whole != digits[1], before: parts[2], after: parts[5]}
	// Phone numbers and network addresses are written in groups too.
	isBare := n.decimals == 0 && n.before+n.after == "" && !strings.Contains(digits[1], ",")
	if len(whole)+n.decimals > exactDigits || isBare && (len(whole) >= labelDigits || strings.Contains(digits[1], ".") && !decimalComma) {
		return n, false
	}
	exponent := ""
	if n.isPercentage() {
		exponent = "e-2"
	}
	n.value, _ = strconv.ParseFloat(whole+"."+digits[2]+"0"+exponent, 64) // these are only digits
	if parts[1]+parts[3] != "" {
		n.value = -n.value
	}
	return n, true
}

func onlyDigits(char rune) rune {
	if char < '0' || char > '9' {
		return -1
	}
	return char
}

func (n number) isMoney() bool { return n.before+n.after != "" && !n.isPercentage() }

func (n number) isPercentage() bool { return strings.HasSuffix(n.after, "%") }

// format returns the number format that shows it as it was written, or "" if the general one does.
func (n number) format() string {
	format := "0"
	if n.grouped {
		format = "#,##0"
	}
	if n.decimals > 0 {
		format += "." + strings.Repeat("0", n.decimals)
	}
	if n.before != "" {
		format = `"` + n.before + `"` + format
	}
	switch {
	case n.isPercentage():
		return format + "%"
	case n.after != "":
		return format + `"` + n.after + `"`
	case format == "0":
		return ""
	}
	return format
}

// readDate reads only the form that cannot be misread, and no year before spreadsheets count days right.
func readDate(written string) (time.Time, bool) {
	day, err := time.Parse(time.DateOnly, written)
	return day, err == nil && day.Year() > 1904
}
