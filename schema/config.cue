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
	transport: *{kind: "stdio", host: "127.0.0.1", port: 7337} | #Transport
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
		// Slow statements that it may keep running on all databases together, while other callers are active. Bursts may pass it.
		maxSlow: *1 | #Count | #Ref
	}
	// How replies are protected.
	security: {
		// Whether replies are marked as untrusted data.
		wrapMode: *"strict" | "off" | #Ref
		// Keys the pseudonyms of the hash mask, and the audit's argsHash.
		key?: #Key | #Ref @secret()
	}
	// The people who decide on writes that pass a cap, by id.
	approvers?: {[#ID]: #Approver}
	// How requests for approval are handled.
	approvals: #Approvals
	// Where idempotency keys, allowances and approvals are kept. A file in the user's state folder when left out.
	state?: {
		// A SQLite file, which the processes of one machine share.
		path?: #Text
		// A Redis or Valkey URL, for replicas. They then share their rate limits too.
		url?: #Text @secret()
	}
	// Prometheus metrics.
	metrics?: {
		// The private address that serves them.
		listen!: #Address | #Ref
	}
}
