package e2e

import (
	"strings"
	"testing"
)

// Want fails the test unless the two are equal.
func Want[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// Holds fails the test unless the text has each phrase.
func Holds(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("want %q in\n%.5000s", phrase, text)
		}
	}
}

// Lacks fails the test if the text has any of the phrases.
func Lacks(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("want no %q in\n%.5000s", phrase, text)
		}
	}
}
