# Read-only analytics: any SELECT over three tables, with personal data kept out.
server:
  rows: arrays

sources:
  shop:
    kind: postgres
    url: ${env:SHOP_URL}
    description: Customers and their orders. Totals are in euros.
    scopes: [schema:read, tables:read, query:raw]
    limits: {rowCap: 1000, timeoutMs: 30000}
    policy:
      defaultAccess: none
      tables: {countries: read, customers: read, orders: read}
      denyColumns: [customers.password_hash]
      maskColumns: [customers.phone]

tests:
  - source: shop
    tables: {orders: read, payroll: none}
    columns: {customers.password_hash: none, customers.phone: masked}
