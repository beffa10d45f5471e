// Callers: roles and agents.

#Role: {
	// Lowers each source's scopes.
	scopes?: #Scopes @meet()
	// The sources that may be used, by id.
	sources?: {[#ID]: {
		// Narrows the source's policy.
		policy?: #Policy @literal()
		// The named queries that may be used. All when left out.
		queries?: [...#QueryName]
	}} @meet()
	// Lowers the top-level rateLimit.
	rateLimit?: {
		// Calls a minute.
		defaultPerMinute?: #Count | #Ref
		// Calls in flight.
		maxConcurrent?: #Count | #Ref
		// Slow statements at once.
		maxSlow?: #Count | #Ref
	} @meet()
}

#Agent: {
	// Required in the list form.
	id?: #ID
	// The role whose grants the agent has, and may narrow.
	role?: #ID | #Ref
	#Role

	// The agent's credentials. Make one with `mcpolyglot token create`.
	tokens?: [...#Token] @append()
	// Under OAuth, a JWT acts as this agent if it has all of these claims.
	claims?: {[#Text]: #Scalar}
	// The values of :name in row filters and named queries.
	attributes?: {[#Identifier]: #Scalar | [...#Scalar] | {
		// Take the value from this claim of the caller's JWT.
		claim!: #Text
	}}
}

#Token: {
	// The token's SHA-256.
	hash!: #Hash | #Ref @secret()
	// Tells tokens apart.
	label?: string
	// Refuse the token.
	revoked: *false | bool | #Ref
	// Refuse the token from this moment on.
	expires?: #Moment | #Ref
}
