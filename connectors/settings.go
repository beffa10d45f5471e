package connectors

import "github.com/mcpolyglot/mcpolyglot/schema"

// Bind returns a setting's value for this caller. The claims of a JWT come as one string of JSON.
// A caller who lacks the attribute is refused: the source might take an empty value for no restriction.
func (c *Call) Bind(setting schema.Setting) (schema.Scalar, error) {
	switch {
	case setting.Attribute == "":
		return schema.Scalar{Kind: schema.String, Text: setting.Value.Reveal()}, nil
	case setting.Attribute == schema.ClaimsAttribute && c.Claims != "":
		return schema.Scalar{Kind: schema.String, Text: c.Claims}, nil
	}
	value := c.Attributes[setting.Attribute]
	if value.Kind != schema.Null {
		return value, nil
	}
	if setting.Attribute == schema.ClaimsAttribute {
		return value, Errorf(ForbiddenPolicy, "This source needs the claims of an OAuth access token, which this caller does not have.")
	}
	return value, Errorf(ForbiddenPolicy, "This source needs the attribute %q, which this caller does not have.", setting.Attribute)
}
