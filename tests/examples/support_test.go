package examples

import "testing"

func TestSupport(t *testing.T) {
	call := example(t, "support")
	wantRows(t, call("", "shop_query", sql("SELECT id, phone FROM customers WHERE phone = '555-0101'")), "[[1 ***0101]]")
	wantRows(t, call("", "shop_query", sql("SELECT born, preferences->>'language', preferences->>'portal_pin' IS NULL FROM contacts WHERE email = 'ingrid@example.com'")), "[[1984-**-** no true]]")
	wantRefusal(t, call("", "shop_query", sql("SELECT id FROM customers WHERE phone LIKE '555%'")), "masked")
	if n := call("", "shop_execute", sql("UPDATE orders SET status = 'cancelled' WHERE id = 2")).Table(t).RowsAffected; n != 1 {
		t.Errorf("support changed %d rows", n)
	}
	wantRefusal(t, call("", "shop_execute", sql("UPDATE orders SET total = 0 WHERE id = 2")), "forbidden.policy")
}
