// The mcpolyglot config language. Check a whole config against it with
//
//	cue vet schema.cue mcpolyglot.yaml
//
// Attributes say what the loader adds to plain unification:
//
//	@meet()     what several files write here is met, not compared
//	@append()   what several files write here is concatenated
//	@literal()  no secret reference may stand here
//	@secret()   the value is never printed or hashed
//	@expect()   how an error message words the constraint

#Config

#Config: {
	// Where an editor finds the JSON Schema. It has no other effect.
	$schema?: string
	// How the gateway presents itself.
	server: {
		// Reported to clients as serverInfo.name.
		name: *"mcpolyglot" | string
		// Reported to clients as serverInfo.version. The binary's own when left out.
		version?: string
		// How rows are written. Arrays cost far fewer tokens.
		rows: *"objects" | "arrays" | #Ref
		// Whether tools are listed as pg_main_query or as pg.main.query.
		toolNames: *"portable" | "dotted" | #Ref
	}
	// Where the gateway listens, and who may connect.
	transport: *{kind: "stdio"} | #Transport
	// Bounds on every source. What they omit is unbounded.
	guardrails?: {
		#Guardrail

		// Further bounds on single sources.
		sources?: {[#ID]: #Guardrail}
	} @meet() @literal()
	// The databases and APIs, as a map by id or as a list.
	sources!: {[#ID]: #Source} | [...#Source]
	// What several agents share.
	roles?: {[#ID]: #Role}
	// Who may call over HTTP, as a map by id or as a list. Once present, the shared token stops working.
	agents?: {[#ID]: #Agent} | [...#Agent]
	// Expectations, checked by validate and before every start and reload.
	tests?: [...#Test] @append() @literal()
	// Where audit lines go.
	audit: {
		// Write them to the console.
		console: *true | bool | #Ref
		// Append them to this file.
		path?: #Text
		// Post them to this URL.
		webhookUrl?: string @secret()
	}
	// Bounds each caller's use of each tool.
	rateLimit: {
		// Calls a minute.
		defaultPerMinute: *30 | #Count | #Ref
		// Calls in flight.
		maxConcurrent: *5 | #Count | #Ref
	}
	// How replies are protected.
	security: {
		// Whether replies are marked as untrusted data.
		wrapMode: *"strict" | "off" | #Ref
	}
	// Rate limits and idempotency keys that replicas share. In-process when left out.
	state?: {
		// A Redis or Valkey URL.
		url!: #Text @secret()
	}
	// Prometheus metrics.
	metrics?: {
		// The private address that serves them.
		listen!: #Address | #Ref
	}
}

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

#Source: #SQLSource | #MongoSource | #APISource

#AnySource: {
	// Required in the list form.
	id?: #ID
	// Shown to the model.
	description?: string
	// Bounds on every call.
	limits: {
		// Rows in one reply.
		rowCap: *200 | int & >=1 & <=10000 | #Ref
		// Milliseconds for one call.
		timeoutMs: *10000 | int & >=1 & <=60000 | #Ref
		// Bytes in one reply.
		maxBytes: *262144 | int & >=1 & <=8388608 | #Ref
	}
	// What is removed from replies.
	redact: {
		// Masked columns, which are also removed as keys inside JSON values.
		columns?: [...#Column] @append()
		// Text to replace wherever it appears.
		patterns?: [...{
			// Shown in the default replacement, [REDACTED:name].
			name!: #Text
			// A regular expression in RE2 syntax.
			regex!: #Text
			// Taken literally.
			replacement?: string
		}]
		// The built-in patterns that apply.
		builtins: *["email", "jwt", "aws-access-key", "github-token", "us-ssn", "credit-card"] |
			[..."email" | "jwt" | "aws-access-key" | "github-token" | "us-ssn" | "credit-card" | #Ref]
	}
	// The most that anyone may do with the source.
	policy?: #Policy @meet() @literal()
}

#Database: {
	#AnySource

	// The driver's URL. For SQLite, the path of the file.
	url!: #Text @secret()
	// Which tools may be used.
	scopes: *["schema:read", "tables:read"] | #Scopes @meet()
	// The source's connections.
	pool: {
		// Connections in each pool.
		max: *4 | int & >=1 & <=100 | #Ref
		// Milliseconds after which an idle connection closes.
		idleTimeoutMs: *30000 | #Count | #Ref
		// Put agents that have their own policy on the source's pool too.
		shared: *false | bool | #Ref
	}
}

#SQLSource: {
	kind!: "postgres" | "mysql" | "mariadb" | "sqlite"
	#Database

	// Statements running at once on each pool.
	maxConcurrentQueries?: #Count | #Ref
	// Named statements. Each is a tool.
	queries?: {[#QueryName]: #Query}
}

#MongoSource: {
	kind!: "mongo"
	#Database

	// The database to serve. The URL's path when left out.
	database?: #Text
}

#APISource: {
	kind!: "openapi"
	#AnySource

	// The path or URL of the OpenAPI document.
	spec!: #Text @secret()
	// Where requests go.
	baseUrl!: #URL | #Ref @secret()
	// The credential that requests carry.
	auth: *{type: "none"} | {
		type!: "none"
	} | {
		type!:  "bearer"
		token!: string @secret()
	} | {
		type!:   "apiKey"
		header!: #Text
		value!:  string @secret()
	} | {
		type!:     "basic"
		username!: string
		password!: string @secret()
	}
	// Only operations with these methods exist.
	allowMethods: *["GET", "HEAD", "OPTIONS"] | [..."GET" | "HEAD" | "OPTIONS" | "POST" | "PUT" | "PATCH" | "DELETE" | #Ref]
	// Which tools may be used.
	scopes: *["http:call"] | #Scopes @meet()
}

#Query: {
	// Shown to the model.
	description?: string
	// One statement, with :name for each parameter.
	sql!: #Text
	// The tool's arguments.
	params?: {[#Identifier]: {
		// The type of the value, or of each element of a list.
		type!: "string" | "integer" | "number" | "boolean" | "date" | "timestamp"
		// Take a list of values.
		list: *false | bool
		// Shown to the model.
		description?: string
		// Take the value from this attribute of the agent. The caller cannot set it.
		attribute?: #Identifier
		// Makes the argument optional.
		default?: #Scalar | null | [...#Scalar]
		// The only values allowed.
		enum?: [...#Scalar]
		// The lowest number allowed.
		min?: number | #Ref
		// The highest number allowed.
		max?: number | #Ref
	}}
}

#Policy: {
	// The access to a table or operation that no key names.
	defaultAccess?: "read" | "none"
	// Access by table, schema.table or schema.*. For MongoDB, by collection.
	tables?: {[#Table]: #Access, [#WholeSchema]: "none" | "read"}
	// Access by OpenAPI operation id.
	operations?: {[#Text]: #Access}
	// Columns or fields that do not exist for the caller.
	denyColumns?: [...#Column]
	// Columns or fields that show as "[REDACTED]".
	maskColumns?: [...#Column]
	// The rows that exist for the caller, by table or "*": a SQL condition, or a MongoDB query document.
	rowFilters?: {[#Table]: #Text | {...}, ["*"]: #Text | {...}}
	// Tables that are exempt from this policy's own "*" filter.
	unfiltered?: [...#Table]
	// User-defined functions that may be called. Only a source's policy can add one.
	functions?: [...#Text]
	// Lowers limits.rowCap.
	maxRows?: #Count
	// Lowers limits.timeoutMs.
	statementTimeoutMs?: #Count
	// Rows that one write may change.
	maxWritesPerCall?: #Count
	// How long an idempotency key is remembered.
	idempotencyWindowMinutes?: number & >0
}

// What the policy of a source, a role or an agent without a role means by leaving a key out.
#PolicyDefaults: {
	defaultAccess:            "read"
	maxWritesPerCall:         1
	idempotencyWindowMinutes: 10
}

#Guardrail: {
	#Policy

	// The most scopes that anyone may hold.
	scopes?: #Scopes
}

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
	} @meet()
}

#Agent: {
	// Required in the list form.
	id?: #ID
	// The role whose grants the agent has, and may narrow.
	role?: #ID | #Ref
	#Role

	// The agent's credentials. Make one with `mcpolyglot token create`.
	tokens?: [...{
		// The token's SHA-256.
		hash!: #Hash | #Ref @secret()
		// Tells tokens apart.
		label?: string
		// Refuse the token.
		revoked: *false | bool | #Ref
		// Refuse the token from this moment on.
		expires?: #Moment | #Ref
	}] @append()
	// Under OAuth, a JWT acts as this agent if it has all of these claims.
	claims?: {[#Text]: #Scalar}
	// The values of :name in row filters and named queries.
	attributes?: {[#Identifier]: #Scalar | {
		// Take the value from this claim of the caller's JWT.
		claim!: #Text
	}}
}

#Test: {
	// An agent's id, or "*" for every agent that has the source. The source's own policy when left out.
	agent?: #ID | "*"
	// A source's id. It may be left out when there is only one.
	source?: #ID
	// The access expected.
	tables?: {[#Table]: #Access}
	// The access expected.
	operations?: {[#Text]: #Access}
	// The visibility expected, by table.column.
	columns?: {[#Text]: "none" | "masked" | "read"}
	// Tables that must have a row filter, or be hidden.
	filtered?: [...#Table]
}

#Access: "none" | "read" | "write"
#Scopes: [..."schema:read" | "tables:read" | "tables:write" | "query:raw" | "http:call" | #Ref]
#Count:  int & >=1 & <=9007199254740991 @expect(a whole number of 1 or more)
#Scalar: string | number | bool

#Text:        string & !=""                                 @expect(text that is not empty)
#ID:          =~"^[A-Za-z0-9._-]+$"                         @expect("a name made of letters, digits, '.', '_' and '-'")
#QueryName:   =~"^[A-Za-z0-9_-]+$"                          @expect("a name made of letters, digits, '_' and '-'")
#Identifier:  =~"^[A-Za-z_][A-Za-z0-9_]*$"                  @expect("a name made of letters, digits and '_' that starts with no digit")
#Table:       =~"^[^*]+$"                                   @expect("a name such as orders or public.orders")
#WholeSchema: =~"^[^*]+\\.\\*$"                             @expect("a whole schema such as hr.*")
#Column:      =~"^((\\*|[^.*]+)\\.)*[^.*]+$"                @expect("a column such as users.ssn, public.users.ssn or *.ssn")
#Hash:        =~"^[0-9a-f]{64}$"                            @expect("the token's SHA-256 as 64 lower-case hex digits, as `mcpolyglot token hash` prints it")
#URL:         =~"^(?:http|https|HTTP|HTTPS)://[^/\\s]+\\S*$" @expect("a URL that starts with http:// or https://")
#Address:     =~"^\\S*:[0-9]+$"                             @expect("a host and port such as 127.0.0.1:9464")
#Moment:      =~"^[0-9]{4}-[0-9]{2}-[0-9]{2}"               @expect("a date such as 2027-06-30, or a time such as 2027-06-30T12:00:00Z")

// A value that holds ${env:NAME}, ${file:path} or ${keychain:item}.
#Ref: =~"\\$\\{(env|file|keychain):.+\\}"
