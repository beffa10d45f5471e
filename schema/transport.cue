// Transport: where the gateway listens, and who may connect.

#Transport: {
	// How clients connect.
	kind!: "stdio" | "http" | #Ref
	// The address to listen on.
	host: *"127.0.0.1" | #Text
	// The port to listen on.
	port: *7337 | int & >=1 & <=65535 | #Ref
	// How HTTP callers prove who they are.
	auth: *{type: "bearer"} | {
		type!: "bearer"
		// The shared token. One is generated at each start when left out.
		token?: string @secret()
	} | {
		type!: "oauth"
		// The authorization server.
		issuer!: #URL | #Ref
		// The audience that a token must name.
		audience!: #Text
		// Where the signing keys are. Discovered from the issuer when left out.
		jwksUri?: #URL | #Ref
		// The scopes that clients are told to ask for. A token needs one of them.
		scopes?: [...#OAuthScope | #Ref]
	}
	// Browser origins that may call.
	allowedOrigins?: [...#Text]
	// Host headers that are accepted.
	allowedHosts?: [...#Text]
	// Serve HTTPS.
	tls?: {
		// The certificate chain, as PEM.
		certFile!: #Text
		// The private key, as PEM.
		keyFile!: #Text
	}
}

#OAuthScope: =~"^[!#-\\[\\]-~]+$" @expect("one scope such as data.read, without spaces or quotes")
