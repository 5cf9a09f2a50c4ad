package text

import (
	"math"
	"strconv"
)

// Cost writes an amount with at least some decimals, and with as many more as it needs to show two digits.
func Cost(amount float64, decimals int) string {
	if amount > 0 {
		decimals = max(decimals, 1-int(math.Floor(math.Log10(amount))))
	}
	return strconv.FormatFloat(amount, 'f', decimals, 64)
}
