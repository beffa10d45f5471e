package policy

transport: kind: "http"

sources: shop: {
	kind: "postgres"
	url:  "${env:SHOP_URL}"
	scopes: ["schema:read", "tables:read", "tables:write", "query:raw"]
	policy: tables: orders: "write"
}
