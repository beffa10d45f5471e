# Edit this file while the demo runs: a change holds within a second.
transport:
  kind: http

audit:
  path: audit.log
  console: false

state:
  path: state.db

sources:
  shop:
    kind: sqlite
    url: shop.db
    description: A small shop's customers, products and orders
    scopes: [schema:read, tables:read, tables:write, query:raw]
    # The most that anyone gets. Nobody sees payroll or a password hash.
    policy:
      defaultAccess: none
      tables: {customers: read, products: read, orders: write}
      denyColumns: [customers.password_hash]
      maxApprovedWrites: 50

agents:
  # Reads sales and costs, but not who bought.
  analyst:
    tokens: [{hash: "<analyst>"}]
    sources:
      shop:
        policy:
          tables: {customers: none}

  # Sees customers, but no costs or phone numbers. Changes one order at a time, and more with approval.
  support:
    tokens: [{hash: "<support>"}]
    sources:
      shop:
        policy:
          tables: {orders: write}
          denyColumns: [products.cost_cents]
          maskColumns: [customers.phone]
          maxWritesPerHour: 3
          maxApprovedWrites: 50

approvers:
  manager:
    tokens: [{hash: "<manager>"}]
