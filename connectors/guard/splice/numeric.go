package splice

import (
	"errors"
	"strconv"
	"strings"
)

// LooksNumeric reports whether a database may take a text for a number.
func LooksNumeric(text string) bool {
	_, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return !errors.Is(err, strconv.ErrSyntax)
}
