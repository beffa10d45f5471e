// Package secret reads the secrets that a config refers to, and keeps them out of every output.
package secret

// Secret is text that must reach no output. It prints as a placeholder.
type Secret struct{ text *string }

// New wraps text. The pointer keeps it out of reflective dumps as well.
func New(text string) Secret { return Secret{&text} }

// Reveal returns the text, for the driver or header that needs it.
func (s Secret) Reveal() string {
	if s.text == nil {
		return ""
	}
	return *s.text
}

func (s Secret) String() string { return "[secret]" }
