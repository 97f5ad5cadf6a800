package evaluation

import "strconv"

// Tidy drops the noise of binary arithmetic: 0.0336 less 10% is 0.03024, not 0.030239999999999996.
func Tidy(x float64) float64 {
	var buf [32]byte
	rounded, _ := strconv.ParseFloat(string(strconv.AppendFloat(buf[:0], x, 'g', 12, 64)), 64)
	return rounded
}

// Decimal writes a price in full, without an exponent.
func Decimal(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
