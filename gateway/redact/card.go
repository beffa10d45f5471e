package redact

import "slices"

const maxCardDigits = 19

// findCard finds a number that an issuer could have given out, whole or in groups.
func findCard(text []byte, from int) (start, end int) {
	for start = from; start < len(text); start++ {
		if !isDigit(text[start]) {
			continue
		}
		groupEnd := skip(text, start, isDigit)
		if groupEnd-start >= 4 && !isWord(at(text, start-1)) && !isFraction(text, start, groupEnd) {
			if end = cardEnd(text, start); end >= 0 && !inUUID(text, start) {
				return start, end
			}
		}
		start = groupEnd
	}
	return -1, -1
}

// isFraction reports whether a run of digits ends a number as a double prints it, with 17 digits at most, or one below 1.
func isFraction(text []byte, start, end int) bool {
	point := start - 1
	first := point
	for first > point-4 && isDigit(at(text, first-1)) {
		first--
	}
	if at(text, point) != '.' || first == point || isWord(at(text, first-1)) {
		return false
	}
	return string(text[first:point]) == "0" || (end-start >= 13 && end-first-len(".") <= 17)
}

// cardEnd returns the end of the longest card number at start, or -1.
func cardEnd(text []byte, start int) int {
	digits := make([]byte, 0, maxCardDigits)
	end := -1
	for i := start; len(digits) < maxCardDigits && isDigit(at(text, i)); {
		digits = append(digits, text[i]-'0')
		i++
		next := at(text, i)
		if len(digits) >= 13 && !isWord(next) && issued(digits) && luhn(digits) && !isBarcode(digits) {
			end = i
		}
		if next == ' ' || next == '-' {
			i++
		}
	}
	return end
}

// issuers lists ranges of a number's first four digits, with the lengths in use.
var issuers = []struct {
	low, high int
	lengths   []int
}{
	{2200, 2204, []int{16}},             // Mir
	{2221, 2720, []int{16}},             // Mastercard
	{3000, 3059, []int{14, 16}},         // Diners Club
	{3400, 3499, []int{15}},             // American Express
	{3528, 3589, []int{16, 17, 18, 19}}, // JCB
	{3600, 3699, []int{14, 16}},         // Diners Club
	{3700, 3799, []int{15}},             // American Express
	{3800, 3999, []int{14, 16}},         // Diners Club
	{4000, 4999, []int{13, 16, 19}},     // Visa
	{5000, 5899, []int{16}},             // Mastercard, Maestro
	{6000, 6799, []int{16, 17, 18, 19}}, // Discover, UnionPay, RuPay, Maestro
}

func issued(digits []byte) bool {
	prefix := int(digits[0])*1000 + int(digits[1])*100 + int(digits[2])*10 + int(digits[3])
	for _, issuer := range issuers {
		if prefix <= issuer.high {
			return prefix >= issuer.low && slices.Contains(issuer.lengths, len(digits))
		}
	}
	return false
}

func luhn(digits []byte) bool {
	sum := 0
	for i, digit := range digits {
		if (len(digits)-i)%2 == 0 {
			digit = digit*2%10 + digit/5
		}
		sum += int(digit)
	}
	return sum%10 == 0
}

// isBarcode reports whether the digits are an EAN-13. One in ten of the German and Japanese ones would pass for
// a Visa number of 13 digits, and barcodes are far more common than such cards.
func isBarcode(digits []byte) bool {
	sum := 0
	for i, digit := range digits {
		sum += int(digit) * (1 + i%2*2)
	}
	return len(digits) == 13 && sum%10 == 0
}

// inUUID reports whether a group of a UUID starts at i.
func inUUID(text []byte, i int) bool {
	isHex := func(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 6 }
	return slices.ContainsFunc([]int{0, 9, 14, 19, 24}, func(offset int) bool {
		return hasShape(text, i-offset, "00000000-0000-0000-0000-000000000000", isHex)
	})
}
