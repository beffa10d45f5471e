package scan

import (
	"slices"
	"strings"
)

const (
	// people are what a table, or the start of a name, calls a person.
	people = `user person customer client contact member employee staff patient student teacher author owner profile subscriber lead prospect guest visitor
		recipient sender buyer seller payer payee holder cardholder accountholder beneficiary applicant candidate driver passenger attendee participant
		admin administrator manager agent doctor physician parent guardian spouse child donor volunteer reviewer commenter committer assignee invitee signer submitter
		identity individual human consumer shopper borrower resident representative rep emergencycontact`

	// A name that ends in one of these still holds the same thing: email_normalized is an email address.
	formWords = "normalized normalised canonical lower lowercase original old new raw plain text string value encrypted ciphertext formatted full primary secondary work home e"

	emailWords = "email emailaddress emailaddr mail mailaddress emailto emailfrom mailto mailfrom replyto emailcc emailbcc bcc correo courriel"
	phoneWords = "phone phonenumber phoneno phonenum telephone telephonenumber tel telefon telefono mobile mobilenumber mobileno cell cellphone fax faxnumber msisdn whatsapp"
	nameWords  = `firstname lastname middlename givenname familyname surname forename maidenname nickname realname legalname preferredname birthname fname lname
		middleinitial nameoncard billingname shippingname vorname nachname prenom apellido`
	userWords    = "username userlogin loginname screenname"
	socialWords  = "linkedin facebook twitter instagram tiktok github google yahoo skype telegram discord wechat"
	addressWords = `address addr addressline street streetaddress streetname streetnumber housenumber apartment zip zipcode postcode postalcode
		strasse adresse direccion plz birthplace placeofbirth hometown`
	notPostal   = "ip email mail mac web server host remote wallet contract bind listen proxy smtp from to sender reply network memory"
	placeWords  = "city town suburb locality latitude longitude lat lng lon location coordinate geolocation line"
	birthWords  = "dob birth birthdate birthday dateofbirth born bornon bornat birthyear geburtsdatum"
	deviceWords = "ip ipaddress ipaddr ipv remoteaddr remoteaddress macaddress useragent ua imei deviceid devicefingerprint advertisingid"
	idWords     = `passport passportnumber passportno nationalid nationalidnumber idnumber idcard idcardnumber taxid taxnumber taxidentificationnumber tin vatnumber vatid
		driverlicense driverlicence driverlicensenumber licensenumber licenseplate legalnumber cpf nino aadhaar nhsnumber medicalrecordnumber mrn insurancenumber
		iban bankaccount bankaccountnumber accountnumber routingnumber sortcode`
	traitWords = "gender sex ethnicity religion nationality citizenship maritalstatus sexualorientation pronoun disability diagnosi bloodtype allergy salary"
)

// personal returns the kind of personal data that a field holds, or nil.
func (f *field) personal() (*Category, Evidence) {
	isFlag := len(f.words) > 1 && list(flagWords).has(f.words[0])
	if !isFlag {
		if category := f.personalByName(); category != nil {
			return category, ByName
		}
		if category := f.personalByContext(); category != nil {
			return category, ByContext
		}
	}
	if f.class.only(network|nested) && f.class&network != 0 {
		return device, ByType
	}
	if f.class&text == 0 {
		return nil, ""
	}
	return f.personalByValues(), ByValues
}

func (f *field) personalByName() *Category {
	name := f.words.without(formWords)
	if name.endsIn(birthWords) {
		return birthDate
	}
	if f.class.only(instant) {
		return nil
	}
	// A name may mislead, as mail does for "daily". Values that were sampled have to agree.
	agrees := func(test func(string) bool) bool { return len(f.values) == 0 || slices.ContainsFunc(f.values, test) }
	isNumber := f.class.only(numeric)
	switch {
	case name.endsIn(emailWords) && !isNumber && agrees(func(v string) bool { return strings.Contains(v, "@") }):
		return email
	case name.endsIn(phoneWords) && agrees(func(v string) bool { return countDigits(v) >= 6 }):
		return phone
	case name.last() == "id" && f.class.only(numeric|opaque): // a reference, as tax_id is to a table of taxes
		return nil
	case name.endsIn(deviceWords):
		return device
	case name.endsIn(idWords):
		return identifier
	case name.endsIn(traitWords):
		return personTrait
	case name.endsIn(addressWords) && !list(notPostal).has(name.fromEnd(1)):
		return address
	case isNumber:
		return nil
	case name.endsIn(nameWords):
		return personName
	case name.endsIn(userWords):
		return userName
	}
	return nil
}

// personalByContext judges names that are personal only beside a person or an address: name, city.
func (f *field) personalByContext() *Category {
	name := f.words.without(formWords)
	if len(name) == 0 || f.class.only(instant) {
		return nil
	}
	owner := f.owner()
	ofPerson := owner.endsIn(people)
	// The words before the last say whose it is, as in customer_name. With none, the table does.
	whose := name[:len(name)-1].without("full display")
	if len(whose) == 0 || whose.is("full display") {
		whose = owner
	}
	isNumber := f.class.only(numeric)

	switch {
	case name.endsIn("name fullname displayname") && !isNumber && (whose.endsIn(people) || whose.endsIn("address")):
		return personName
	case name.is("fullname") && !owner.endsIn("repository repo project"):
		return personName
	case name.is("login handle nick") && ofPerson && !isNumber:
		return userName
	case name.without("id uid url handle username profile account oauth").is(socialWords) && ofPerson:
		return userName
	case name.is("fingerprint") && owner.endsIn("device browser"):
		return device
	case name.is("age race bio biography") && ofPerson:
		return personTrait
	case name.endsIn(placeWords):
		locates := func(ws words) bool {
			return ws.is("address phone userid personid") || ws.endsIn("street addressline zip zipcode postcode postalcode")
		}
		besideAddress := owner.endsIn(addressWords) || f.hasSibling(locates)
		if name.last() == "line" && !owner.endsIn(addressWords) {
			return nil
		}
		if ofPerson || besideAddress || whose.endsIn(people+" billing shipping address home") {
			return address
		}
	}
	return nil
}

func (f *field) personalByValues() *Category {
	// A login or a recipient is often an address only at times.
	addresses := 0
	for _, value := range f.values {
		if isEmail(value) {
			addresses++
		}
	}
	switch {
	case addresses > 0 && 4*addresses >= len(f.values):
		return email
	case f.mostly(isIP) && !f.words.holds("version host server"):
		return device
	case f.mostly(isPhone):
		return phone
	case f.mostly(isIBAN):
		return identifier
	case f.mostly(isStreetAddress):
		return address
	case f.holdsPeoplesNames():
		return personName
	case f.mostly(holdsEmail): // a record that was exported, serialised or mailed
		return record
	}
	return nil
}

// holdsPeoplesNames wants most values to look like full names, and some to start with a common given name.
func (f *field) holdsPeoplesNames() bool {
	known := 0
	for _, value := range f.values {
		given, _, _ := strings.Cut(value, " ")
		if len(given) < 12 && isFullName(value) && list(givenNames).has(given) {
			known++
		}
	}
	return known > 0 && 8*known >= len(f.values) && f.mostly(isFullName)
}

const givenNames = `Aaron Adam Ahmed Alan Alex Alexander Ali Alice Amanda Amy Ana Andrea Andrew Angela Ann Anna Anne Anthony Antonio Ashley Barbara Ben Benjamin Betty Bob Brian
	Carlos Carol Charles Chris Christopher Claire Daniel David Deborah Diana Donald Edward Elena Elizabeth Emily Emma Eric Eva Fatima Francisco Frank Gary George Hannah Hans
	Helen Henry Ivan Jack Jacob James Jan Jane Jason Jean Jeffrey Jennifer Jessica João John Jonathan Jorge Jose José Joseph Joshua Juan Julia Julie Karen Kate Kenneth Kevin
	Kimberly Laura Linda Lisa Lucas Luis Manuel Marco Margaret Maria María Marie Mark Martin Mary Matthew Melissa Michael Michelle Miguel Mike Mohamed Mohammed Muhammad Nancy
	Nicholas Nicole Olga Oliver Olivia Omar Patricia Patrick Paul Pedro Peter Pierre Priya Rachel Rahul Rebecca Richard Robert Ryan Samuel Sandra Sara Sarah Scott Sofia Sophie
	Stephanie Stephen Steve Steven Susan Thomas Tim Timothy Tom Victor Wei William Yuki`
