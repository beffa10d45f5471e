package starter

import (
	"strings"
	"testing"
)

func TestSensitiveNamesAreWholeWords(t *testing.T) {
	for want, names := range map[bool]string{
		true: `password user_pass PASSWD pwd passwordHash passwordhash encrypted_password2 client_secret AccessToken accesstoken refresh_tokens
			ssn userSSN SSNLast4 hash pin_hash salt cvv cvv2 otp_code totp mfa_seed social_security_number socialsecurity api_key apikey
			APIKey stripeApiKey private_key privatekey card_number cardnumber creditCardNumber card.number`,
		false: `passenger_count footprint compass bypass passport_country passed secretary tokenizer hashtag geohash basalt salty
			classname key public_key api_version card_type number hotpot comfain`,
	} {
		for name := range strings.FieldsSeq(names) {
			if sensitive(name) != want {
				t.Errorf("sensitive(%q) = %v", name, !want)
			}
		}
	}
}

func TestNoPasswordIsKept(t *testing.T) {
	t.Setenv("HOST", "db")
	for address, want := range map[string]string{
		"postgres://app:x@db/shop":             "${env:DATABASE_URL}",
		"postgres://app:p@ss/w#rd@db/shop":     "${env:DATABASE_URL}",
		"postgres://db/shop?password=x":        "${env:DATABASE_URL}",
		"mysql://app:x@${env:HOST}/shop":       "${env:DATABASE_URL}",
		"mysql://app:${env:HOST}@db/shop":      "mysql://app:${env:HOST}@db/shop",
		"postgres://app@db:5432/shop":          "postgres://app@db:5432/shop",
		"https://api.example/spec.json?key=x1": "${env:SPEC_URL}",
	} {
		if target, err := NewTarget(address, "."); err != nil || target.kept() != want {
			t.Errorf("%s: want %s, got %+v, %v", address, want, target, err)
		}
	}
}
