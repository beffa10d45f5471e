// How the gateway reaches a database server.
#Connection: {
	// The password, as it is. It replaces any in the url.
	password?: #Text @secret()
	// A program and its arguments, which prints the password. No shell reads them.
	passwordCommand?: [...string] @secret()
	// An SSH server through which the database is reached.
	ssh?: {
		// Its name or address.
		host!: #Text
		// Its port.
		port: *22 | int & >=1 & <=65535 | #Ref
		// The account on it.
		user!: #Text
		// A private key with no passphrase. The SSH agent's keys when left out.
		keyFile?: #Text
		// The file that holds its host key.
		knownHosts: *"~/.ssh/known_hosts" | #Text
	}
}

#SQLConnection: {
	#Connection

	// A replica that takes the reads. Writes go to the url.
	readUrl?: #Text @secret()
}

#PostgresConnection: {
	#SQLConnection

	// Verify the certificate and its name under every sslmode that uses TLS, as Node's driver does.
	verifyTls?: bool | #Ref
	// What each transaction runs under, so that the database's own row security applies.
	session?: {
		// The role that it takes on.
		role?: #Text
		// Its settings: a text, :name for an attribute, or :claims for the caller's JWT claims as JSON.
		settings?: {[#SettingName]: #Scalar} @secret()
	}
}

#ClientCredentials: {
	type!: "oauth2"
	// The authorization server's token endpoint.
	tokenUrl!: #URL | #Ref @secret()
	// The gateway's id there.
	clientId!: #Text
	// Its secret.
	clientSecret!: #Text @secret()
	// The scopes to ask for.
	scopes?: [...#OAuthScope | #Ref]
	// The API's identifier, for a server that wants one.
	audience?: #Text
}

#SettingName: =~"^[A-Za-z_][A-Za-z0-9_]*(\\.[A-Za-z_][A-Za-z0-9_]*)+$" @expect("a custom setting's name, which has a dot, such as app.tenant")
#HeaderName:  =~"^[A-Za-z0-9_.-]+$"                                    @expect("a header's name such as X-Tenant")
