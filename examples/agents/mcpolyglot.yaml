# Several agents on one server. The source's policy is the most that any of them can have.
transport:
  kind: http

sources:
  shop:
    kind: postgres
    url: ${env:SHOP_URL}
    scopes: [schema:read, tables:read, tables:write, query:raw]
    policy:
      tables: {orders: write}
      denyColumns: [customers.password_hash]
    queries:
      order_status:
        description: The status of one order
        sql: SELECT status FROM orders WHERE id = :id
        params: {id: {type: integer}}

# Nobody has the tokens behind these hashes. Make your own with `mcpolyglot token create ID`.
agents:
  support:
    tokens: [{hash: 40965cef16ef359a9f94e8cccc5c39c59937b776c50c98af49aa30d4578bcccb}]
    sources:
      shop:
        policy:
          tables: {orders: write, payroll: none} # a write must be listed again
  finance:
    tokens: [{hash: 0702a12e692de0ab0808292c5b3600fbf9ac0659d8529cc9a74ad39a5469bc4d}]
    scopes: [schema:read, tables:read, query:raw]
    sources:
      shop:
        policy:
          maskColumns: [customers.name, customers.phone]
  chatbot: # no SQL of its own: only the named query
    tokens: [{hash: 96addb9d1738f0281a69bfed9f8f20fe92ab08958df4a1aeafb2999a5e35c6ee}]
    scopes: [tables:read]
    rateLimit: {defaultPerMinute: 10}
    sources:
      shop:
        policy: {defaultAccess: none, tables: {orders: read}}

tests:
  - {agent: "*", source: shop, columns: {customers.password_hash: none}}
  - {agent: support, source: shop, tables: {orders: write, payroll: none}}
  - {agent: finance, source: shop, tables: {orders: read, payroll: read}}
