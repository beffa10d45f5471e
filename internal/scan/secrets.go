package scan

import (
	"slices"
	"strings"
)

const (
	credentialWords = `password passwd passphrase passcode passkey pass pwd pw passhash pwdhash pwhash passwort kennwort senha contrasena motdepasse
		secret token jwt credential salt pepper otp totp hotp mfa bearer cookie authorization
		apikey privatekey secretkey accesskey signingkey signaturekey encryptionkey hmackey authkey masterkey sessionkey streamkey licensekey licencekey
		clientkey consumerkey appkey applicationkey webhookkey recoverykey activationkey resetkey confirmationkey invitekey sharedkey serverkey servicekey
		serviceaccountkey cryptokey cipherkey aeskey tlskey sslkey readkey writekey adminkey deploykey
		authcode accesscode backupcode recoverycode resetcode verificationcode confirmationcode activationcode unlockcode logincode securitycode
		invitecode invitationcode codeverifier securityanswer securitystamp mnemonic seedphrase connectionstring dsn`

	// Postgres folds passwordHash to passwordhash, so a few words count inside others too.
	credentialParts   = "password passwd passphrase apikey privatekey"
	credentialEndings = "token secret tokenhash tokenkey secrethash secretkey"

	// A name that ends in one of these tells about a thing, and does not hold it.
	aboutWords = `at on date time timestamp ts expiry expire expiration expired ttl lifetime timeout duration age interval
		id uuid type kind status state mode method provider source scope version format algorithm algo strategy policy rule setting option preference
		count length size limit total usage attempt retry cost price rate frequency position order sort
		url uri path endpoint template subject label title description message error reason prefix header param field column attribute key name
		enabled disabled required verified confirmed changed updated created sent used valid active allowed visible flag by domain host port`

	// A name that starts with one of these is a flag or a count.
	flagWords = "is has can should must need allow enable disable require use show hide skip send num max min total count"

	// Stored words say how a secret is kept: password_hash is still a password.
	storedWords = "hash hashed digest encrypted enc crypted ciphertext cipher iv value raw plain text data json pem hex base sha md old new"

	// vaults are tables whose rows are secrets.
	vaults = credentialWords + " key keypair session nonce invite invitation"

	// keyHints suggest a secret only if the values are random.
	keyHints = "key code nonce signature seed auth hmac sid session verifier challenge ticket access refresh private"
	// publicIDs are random and no secret.
	publicIDs = `id uid uuid guid gid ref reference slug hash checksum digest sha md etag fingerprint commit revision version name path file filename
		public pub publishable site translation idempotency cache lock dedupe unique storage blob object primary foreign partition external transaction trace request`
)

// namesCredential reports whether a name alone says that it holds a password, key or token.
func namesCredential(ws words) bool {
	if len(ws) == 0 || (len(ws) > 1 && list(flagWords).has(ws[0])) {
		return false
	}
	core := ws.without(storedWords)
	if core.endsIn(credentialWords) || core.is("hash hashed pin") || hasCredentialPart(core.last()) {
		return !core.endsIn("boardingpass pagetoken nexttoken synctoken")
	}
	if core.last() == "key" && core.fromEnd(1) != "public" && core.holds(credentialWords) {
		return true
	}
	// Further left a word counts unless the name goes on to something else, as password_changed_at does.
	holdsWord := core.holds("password passwd passphrase secret credential otp totp mfa salt token apikey privatekey")
	return holdsWord && !core.endsIn(aboutWords)
}

func hasCredentialPart(word string) bool {
	inside := slices.ContainsFunc(strings.Fields(credentialParts), func(part string) bool { return strings.Contains(word, part) })
	atEnd := slices.ContainsFunc(strings.Fields(credentialEndings), func(ending string) bool { return strings.HasSuffix(word, ending) })
	return inside || atEnd
}

// secret returns the kind of secret that a field holds, or nil.
func (f *field) secret() (*Category, Evidence) {
	if f.class.only(instant) {
		return nil, ""
	}
	core := f.words.without(storedWords + " last number no")
	switch {
	case core.endsIn("ssn socialsecurity socialinsurance nationalinsurance"):
		return socialID, ByName
	case f.words.without(storedWords).endsIn("cvv cvc cardnumber cardno ccnumber ccnum creditcardnumber cardcode"):
		return paymentCard, ByName
	case f.words.is("number pan") && f.owner().endsIn("card creditcard"):
		return paymentCard, ByContext
	case f.class.only(numeric): // a count of tokens, or a flag
		if core.endsIn("pin otp passcode") {
			return credential, ByName
		}
		return nil, ""
	case namesCredential(f.words):
		return credential, ByName
	case f.namedSecret || f.isContentOfVault():
		return credential, ByContext
	}

	switch {
	case slices.ContainsFunc(f.values, holdsCredential) || f.holdsRandomKeys():
		return credential, ByValues
	case f.mostly(isSSN):
		return socialID, ByValues
	case f.mostly(isCardNumber):
		return paymentCard, ByValues
	}
	return nil, ""
}

// isContentOfVault finds api_keys.value and sessions.data.
func (f *field) isContentOfVault() bool {
	owner := f.owner()
	if !owner.endsIn(vaults) || owner.endsIn("publickey foreignkey primarykey idempotencykey translationkey") {
		return false
	}
	if owner.last() == "session" {
		return f.words.is("sid sessionid key data sessiondata sess payload") && len(f.values) > 0 && (f.mostly(looksRandom) || len(f.children) > 0)
	}
	return f.words.is("value key code data hash sha digest hashedkey keyhash content payload private encrypted encryptedvalue")
}

// holdsRandomKeys finds keys of no known form. Ids and checksums look the same, so the name has to help.
func (f *field) holdsRandomKeys() bool {
	switch {
	case f.words.is("key") && f.owner().endsIn("blob file object upload attachment cache translation lock"):
		return false
	case f.words.holds(publicIDs) && !f.words.holds("auth hmac private"):
		return false
	case f.words.holds(keyHints):
		return f.mostly(looksRandom)
	}
	return f.class.only(text) && f.mostly(func(value string) bool { return len(value) >= 32 && looksRandom(value) && mixesCases(value) })
}

// mostly reports whether over half of the sampled values pass a test.
func (f *field) mostly(test func(string) bool) bool {
	failed := 0
	for _, value := range f.values {
		if !test(value) {
			failed++
		}
		if 2*failed >= len(f.values) {
			return false
		}
	}
	return len(f.values) > 0
}
