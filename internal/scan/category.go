package scan

// A Category is a kind of secret or of personal data.
type Category struct {
	Name   string
	Secret bool // it is denied; personal data is masked

	mask []string
	// maskFits are the classes of field on which the mask shows something.
	maskFits classes
}

var (
	credential  = &Category{Name: "a password, key or token", Secret: true}
	paymentCard = &Category{Name: "a payment card", Secret: true}
	socialID    = &Category{Name: "a social security number", Secret: true}

	email       = &Category{Name: "an email address", mask: []string{"domain", "lookup"}, maskFits: text}
	phone       = &Category{Name: "a phone number", mask: []string{"last4", "lookup"}, maskFits: text}
	identifier  = &Category{Name: "an identity, tax or account number", mask: []string{"last4", "lookup"}, maskFits: text}
	birthDate   = &Category{Name: "a date of birth", mask: []string{"year"}, maskFits: text | instant}
	userName    = &Category{Name: "a user name", mask: []string{"lookup"}, maskFits: text}
	personName  = &Category{Name: "a person's name"}
	address     = &Category{Name: "an address or a place"}
	device      = &Category{Name: "a network address or a device"}
	record      = &Category{Name: "text that holds email addresses"}
	personTrait = &Category{Name: "a fact about a person"}
)

func (c *Category) maskFor(class classes) []string {
	switch {
	case c.Secret:
		return nil
	case class != 0 && class&^c.maskFits == 0:
		return c.mask
	}
	return []string{"redact"}
}
