$schema: ./mcpolyglot.schema.json
server: {name: gate, version: "2.1", rows: arrays, toolNames: dotted}
transport:
  kind: http
  host: 0.0.0.0
  port: 8443
  auth: {type: oauth, issuer: "https://id.example", audience: gate, jwksUri: "https://id.example/keys"}
  allowedOrigins: ["https://app.example"]
  allowedHosts: [gate.example]
  tls: {certFile: cert.pem, keyFile: key.pem}
audit: {console: false, path: audit.log, webhookUrl: "https://log.example/in"}
rateLimit: {defaultPerMinute: 60, maxConcurrent: 8, maxSlow: 3}
security: {wrapMode: "off", key: 0123456789abcdef0123456789abcdef}
approvers:
  ann: {tokens: [{hash: "a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9a9"}], sources: [shop]}
approvals: {ttlMinutes: 30, webhookUrl: "https://chat.example/hook"}
state: {url: "redis://cache.example"}
metrics: {listen: "127.0.0.1:9464"}
guardrails:
  denyColumns: ["*.ssn"]
  scopes: [schema:read, tables:read, tables:write, query:raw, http:call]
  sources: {shop: {tables: {"hr.*": none}, maxRows: 90}}
sources:
  shop:
    kind: postgres
    url: postgres://db.example/shop
    description: Orders and customers
    scopes: [schema:read, tables:read, tables:write, query:raw]
    limits: {rowCap: 100, timeoutMs: 2000, maxBytes: 4096}
    pool: {max: 2, idleTimeoutMs: 500, shared: true}
    maxConcurrentQueries: 3
    scan: {accept: [customers.name]}
    redact:
      columns: [Customers.Token]
      builtins: [jwt]
      patterns: [{name: iban, regex: 'DE\d{20}', replacement: x}]
    policy:
      defaultAccess: none
      tables: {customers: read, orders: write, countries: read}
      denyColumns: [customers.pin]
      maskColumns: [customers.phone]
      masks: {customers.email: [hash, lookup], customers.born: year}
      allowColumns: {countries: [code, name]}
      writes: {orders: {verbs: [update], columns: [status]}}
      maxWritesPerHour: 100
      maxApprovedWrites: 0
      rowFilters: {"*": NOT deleted}
      unfiltered: [countries]
      functions: [order_total]
      maxRows: 95
      statementTimeoutMs: 1500
      maxWritesPerCall: 5
      idempotencyWindowMinutes: 0.5
    queries:
      recent:
        description: Latest orders
        sql: SELECT id FROM orders WHERE id IN (:ids) AND tenant_id = :tenant
        params:
          ids: {type: integer, list: true, description: Orders, default: [1], enum: [1, 2], min: 1, max: 9}
          tenant: {type: integer, attribute: tenant}
  docs:
    kind: mongo
    url: mongodb://docs.example
    database: app
    policy: {rowFilters: {users: {age: {$gte: 18}}}}
  api:
    kind: openapi
    spec: api.yaml
    baseUrl: https://api.example/v1
    auth: {type: apiKey, header: X-Key, value: k}
    allowMethods: [GET, POST]
    policy: {operations: {createNote: write}}
roles:
  support:
    scopes: [tables:read, tables:write]
    rateLimit: {defaultPerMinute: 20, maxConcurrent: 2, maxSlow: 2}
    sources:
      shop: {queries: [recent], policy: {tables: {orders: write}, maxWritesPerCall: 1, rowFilters: {orders: "tenant_id = :tenant"}}}
agents:
  - id: acme
    role: support
    tokens: [{hash: a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1, label: 2027-01, revoked: true, expires: "2027-06-30"}]
    claims: {groups: support}
    attributes: {tenant: 9007199254740993, user: {claim: sub}}
tests:
  - {agent: acme, source: shop, tables: {orders: write}, columns: {customers.phone: masked}, filtered: [orders]}
  - {source: api, operations: {createNote: write}}
