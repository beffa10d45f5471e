// Sources: the databases and APIs.

#Source: #PostgresSource | #MySQLSource | #SQLiteSource | #MongoSource | #APISource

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
	// What `scan` and `doctor` pass over.
	scan?: {
		// Findings that may stay readable, as scan names them. A * stands for any text.
		accept?: [...#Column] @append()
	}
	// The most that anyone may do with the source.
	policy?: #Policy @meet() @literal()
}

#Database: {
	#AnySource

	// The driver's URL. For SQLite, the path of the file.
	url!: #Text @secret()
	// What a table or a column means, by table or table.column. The schema tools show it to the model.
	descriptions?: {[#Text]: #Text} @literal()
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

#PostgresSource: {
	kind!: "postgres"
	#SQLSource
	#PostgresConnection
}

#MySQLSource: {
	kind!: "mysql" | "mariadb"
	#SQLSource
	#SQLConnection
}

#SQLiteSource: {
	kind!: "sqlite"
	#SQLSource
}

#SQLSource: {
	#Database

	// Statements running at once on each pool.
	maxConcurrentQueries?: #Count | #Ref
	// Named statements. Each is a tool.
	queries?: {[#QueryName]: #Query}
}

#MongoSource: {
	kind!: "mongo"
	#Database
	#Connection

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
	} | #ClientCredentials
	// Headers that every request carries, and that the caller cannot set: a text, or :name for an attribute.
	headers?: {[#HeaderName]: #Scalar} @secret()
	// Only operations with these methods exist.
	allowMethods: *["GET", "HEAD", "OPTIONS"] | [..."GET" | "HEAD" | "OPTIONS" | "POST" | "PUT" | "PATCH" | "DELETE" | #Ref]
	// Which tools may be used.
	scopes: *["http:call"] | #Scopes @meet()
}
