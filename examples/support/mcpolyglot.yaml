# A support agent finds a customer by the phone number that they give, and helps with an order.
# It never reads a whole number, or a secret inside a JSON column.
security:
  key: ${env:MCPOLYGLOT_KEY} # keys the pseudonyms; make one with `openssl rand -hex 32`

sources:
  shop:
    kind: postgres
    url: ${env:SHOP_URL}
    scopes: [schema:read, tables:read, tables:write, query:raw]
    policy:
      defaultAccess: none
      tables: {customers: read, orders: write, contacts: read}
      denyColumns:
        - "*.password*" # also in columns that are added later
        - contacts.preferences->portal_pin
      allowColumns:
        orders: [id, customer_id, status, total]
      masks:
        customers.phone: [last4, lookup] # shows as ***0101, and WHERE phone = '555-0101' finds the row
        contacts.email: [hash, lookup] # equal addresses show as one pseudonym
        contacts.born: year
      writes:
        orders: {verbs: [update], columns: [status]}

tests:
  - columns:
      customers.phone: [last4, lookup]
      customers.password_hash: none
      contacts.preferences->portal_pin: none
    writes:
      orders: {verbs: [update], columns: [status]}
