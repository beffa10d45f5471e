package scan

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// judgeColumn judges one column, written as table.column or table.column:type, that holds these JSON values.
func judgeColumn(t *testing.T, column string, values ...string) []Finding {
	t.Helper()
	column, sqlType, _ := strings.Cut(column, ":")
	table, name, _ := strings.Cut(column, ".")
	if sqlType == "" {
		sqlType = "text"
	}
	var rows []any
	for _, text := range values {
		value, err := decode([]byte(text))
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		rows = append(rows, map[string]any{name: value})
	}
	return judgeTable(connectors.Resource{Name: policy.Name{Table: table}, Fields: []connectors.Field{{Name: name, Type: sqlType}}}, rows, false)
}

func categoryOf(findings []Finding) *Category {
	if len(findings) == 0 {
		return nil
	}
	return findings[0].Category
}

func TestNames(t *testing.T) {
	for want, columns := range map[*Category]string{
		credential: `t.password t.user_pass t.PASSWD t.pwd t.passwordHash t.passwordhash t.encrypted_password2 t.client_secret t.AccessToken t.accesstoken
			t.refresh_tokens t.hash t.pin_hash t.salt t.otp_code t.totp t.mfa_seed t.api_key t.apikey t.APIKey t.stripeApiKey t.private_key t.hmac_key
			t.portal_password t.secret_key_base t.otp_backup_codes:json t.pin:integer api_keys.value auth_tokens.digest access_tokens.sha256 t.token_key`,
		socialID:    `t.ssn t.userSSN t.SSNLast4 t.social_security_number t.socialsecurity t.ssn:bigint`,
		paymentCard: `t.cvv t.cvv2 t.card_number t.cardnumber t.creditCardNumber cards.number`,
		email:       `t.email t.billing_email t.emailAddress t.email_normalized t.bcc_emails:text[]`,
		phone:       `t.phone t.mobile_number t.fax t.phone:bigint`,
		personName:  `t.first_name t.lastname customers.name people.display_name t.customer_name t.full_name`,
		userName:    `t.username users.login contacts.linkedin people.google_oauth2_id`,
		address:     `t.address_line1 t.shipping_address t.postal_code customers.city t.billing_city users.latitude:real`,
		birthDate:   `t.dob:date t.date_of_birth:date t.born_on:date`,
		device:      `t.last_sign_in_ip t.ip_address t.user_agent t.origin:inet`,
		identifier:  `t.iban t.tax_identification_number t.passport_number`,
		nil: `t.passenger_count t.footprint t.compass t.bypass t.passport_country t.passed t.secretary t.tokenizer t.hashtag t.geohash t.basalt t.salty
			t.classname t.key t.public_key t.api_version t.card_type t.number t.hotpot t.content_hash t.idempotency_key t.token_type t.token_id
			t.password_changed_at:timestamp t.has_password t.password:boolean t.total_tokens:integer t.tokens:integer t.next_page_token
			t.email_verified:boolean t.email_subject t.send_email products.name customer_groups.name t.file_name stores.city t.wallet_address
			api_keys.name settings.value t.address_id:integer t.membership t.description fees.tax_id:uuid plans.github`,
	} {
		for column := range strings.FieldsSeq(columns) {
			if got := categoryOf(judgeColumn(t, column)); got != want {
				t.Errorf("%s: got %v, want %v", column, got, want)
			}
		}
	}
}

func TestValues(t *testing.T) {
	const random = "kD93jfQ02mZp7XwL1bV8sN4tYc6RhG5a"
	for _, c := range []struct {
		column, value string
		want          *Category
	}{
		{"t.x", "$2b$12$" + random, credential},
		{"t.x", "pbkdf2_sha256$600000$" + random, credential},
		{"t.notes", "the key is sk_live_" + random, credential},
		{"t.notes", "the key is pk_live_" + random, nil},
		{"t.target", "postgres://app:hunter2@db/shop", credential},
		{"t.target", "https://example.com/a?page=2&b=c@d", nil},
		{"t.x", random, credential},
		{"t.external_id", random, nil},
		{"t.checksum", "9e107d9d372bb6826bd81d3542a419d6", nil},
		{"t.partner_key", "9e107d9d372bb6826bd81d3542a419d6", credential},
		{"t.partner_key", "north_america_reseller", nil},
		{"t.x", "078-05-1120", socialID},
		{"t.x", "4111 1111 1111 1111", paymentCard},
		{"t.x", "4111 1111 1111 1112", nil},
		{"t.x", "4007782860002", nil},
		{"t.x", "ann@example.com", email},
		{"t.x", "logo@2x.png", nil},
		{"t.x", "to: ann@example.com, 12 May", record},
		{"blobs.key", random, nil},
		{"t.mail", "daily", nil},
		{"t.x", "+44 20 7946 0958", phone},
		{"t.x", "2024-01-31", nil},
		{"t.x", "2001:db8::1", device},
		{"t.version", "1.2.3.4", nil},
		{"t.x", "GB82 WEST 1234 5698 7654 32", identifier},
		{"t.x", "GB83 WEST 1234 5698 7654 32", nil},
		{"t.x", "12 Elm Street", address},
		{"t.x", "Maria Rossi", personName},
		{"t.x", "Wooden Desk", nil},
	} {
		if got := categoryOf(judgeColumn(t, c.column, `"`+c.value+`"`)); got != c.want {
			t.Errorf("%s = %s: got %v, want %v", c.column, c.value, got, c.want)
		}
	}
}

func TestKeysInsideJSON(t *testing.T) {
	for _, c := range []struct {
		values []string
		want   string
	}{
		{[]string{`{"hooks": [{"webhook_secret": "x", "url": "y"}], "color": "red"}`}, "doc->webhook_secret"},
		{[]string{`"{\"ssn\": \"1\"}"`}, "doc->ssn"},
		{[]string{`{"customer": {"name": "x"}, "plan": {"name": "y"}}`}, "doc->name"},
		{[]string{`{"headers": [{"name": "Authorization", "value": "x"}]}`}, "doc->value"},
		{[]string{`{"notify": "a@example.com"}`, `{"notify": "b@example.com"}`}, "doc->notify"},
		{[]string{`{"password": true, "color": "red"}`}, ""},
		// These keys may be data, which must not be printed.
		{[]string{`{"ann": "ann@example.com"}`}, "doc"},
		{[]string{`{"contacts": {"ann@example.com": {"phone": "555 0100 22"}}}`}, "doc->phone"},
		{[]string{`{"contacts": {"ann@example.com": "+44 20 7946 0958"}}`}, "doc->contacts"},
	} {
		var got []string
		for _, f := range judgeColumn(t, "t.doc:json", c.values...) {
			got = append(got, f.Field())
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %s", c.values, got, c.want)
		}
	}
}

func TestAKeyIsASecretIfItIsOneAnywhere(t *testing.T) {
	const document = `{"contact": {"value": "ann@example.com"}, "header": {"name": "Authorization", "value": "x"}}`
	if findings := judgeColumn(t, "t.doc:json", document); len(findings) != 1 || !findings[0].Category.Secret {
		t.Errorf("got %+v", findings)
	}
}

func TestAMaskFitsItsColumn(t *testing.T) {
	for column, want := range map[string]string{
		"t.email": "domain lookup", "t.emails:text[]": "redact", "t.phone": "last4 lookup", "t.phone:bigint": "redact",
		"t.dob:date": "year", "t.birth_year:integer": "redact", "t.password": "",
	} {
		if got := strings.Join(judgeColumn(t, column)[0].Mask, " "); got != want {
			t.Errorf("%s: got %q, want %q", column, got, want)
		}
	}
}
