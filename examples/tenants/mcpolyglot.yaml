# Tenants in shared tables. One role filters every table, and each agent supplies its tenant.
transport:
  kind: http

sources:
  shop:
    kind: postgres
    url: ${env:SHOP_URL}
    scopes: [schema:read, tables:read, tables:write, query:raw]
    pool: {max: 8, shared: true} # one pool, however many tenants
    policy:
      tables: {orders: write, payroll: none}
      denyColumns: [customers.password_hash]

roles:
  tenant:
    sources:
      shop:
        policy:
          tables: {orders: write}
          rowFilters: {"*": "tenant_id = :tenant"} # a table without that column is hidden
          unfiltered: [countries]

# Nobody has the tokens behind these hashes. Make your own with `mcpolyglot token create ID`.
agents:
  acme:
    role: tenant
    attributes: {tenant: 7}
    tokens: [{hash: af13e167f99aa4e6420dd77dfe50ea29a3ad6e72688a5fbcfccd7d4459bed123}]
  globex:
    role: tenant
    attributes: {tenant: 8}
    tokens: [{hash: 5f715b1d818ccca19e250cbab51bf6071cbd0e28414488c8e9f30c1807d1b49a}]

tests:
  - {agent: "*", source: shop, filtered: [customers, orders]}
