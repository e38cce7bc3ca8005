package main

// The workloads of a shop's application: its pages, and its reports over several tables.

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	shopProducts = 2000
	shopRegions  = 25
	// A customer has so many orders on average, and an order so many lines.
	ordersPerCustomer = 10
	linesPerOrder     = 4
)

// popular picks one of so many things for an id, and the first ones far more often.
func popular(id, things int) int {
	share := float64(scatter(id)>>11) / (1 << 53)
	return 1 + int(share*share*share*float64(things))
}

// loadShop makes a shop with as many order lines as a large table has rows.
func (s *server) loadShop(ctx context.Context) (customers int, err error) {
	orders := max(s.rows/linesPerOrder, 1)
	customers = max(orders/ordersPerCustomer, 1)
	load := func(name, columns string, rows int, fields func(id int) []any) error {
		return s.load(ctx, table{name, columns, func(dst []byte, id int) []byte {
			values := fields(id)
			return fmt.Appendf(dst, strings.Repeat("%v\t", len(values)-1)+"%v\n", values...)
		}}, rows)
	}
	err = errors.Join(
		load("regions", "id int PRIMARY KEY, name text", shopRegions, func(id int) []any {
			return []any{id, fmt.Sprint("region ", id)}
		}),
		load("products", "id int PRIMARY KEY, brand text, price numeric(8,2)", shopProducts, func(id int) []any {
			return []any{id, fmt.Sprint("brand ", id%40), fmt.Sprintf("%d.99", id%90)}
		}),
		load("customers", "id int PRIMARY KEY, email text, region_id int", customers, func(id int) []any {
			return []any{id, fmt.Sprintf("customer%d@example.com", id), popular(id, shopRegions)}
		}),
		load("orders", "id int PRIMARY KEY, customer_id int, status text, placed date", orders, func(id int) []any {
			status, day := "delivered", time.Date(2025, 1, 1+id*700/orders, 0, 0, 0, 0, time.UTC)
			if id%200 == 0 {
				status = "open"
			}
			return []any{id, popular(id, customers), status, day.Format(time.DateOnly)}
		}),
		load("lines", "order_id int, n int, product_id int, quantity int, PRIMARY KEY (order_id, n)", s.rows, func(id int) []any {
			return []any{1 + (id-1)/linesPerOrder, id % linesPerOrder, popular(id, shopProducts), 1 + id%5}
		}),
	)
	for _, index := range []string{"customers (email)", "orders (customer_id, placed)", "orders (status)", "orders (placed)", "lines (product_id)"} {
		err = errors.Join(err, s.createIndex(ctx, "CREATE INDEX ASYNC ON "+index, ""))
	}
	return customers, err
}

// shopPages are the queries behind one visit. Each has a customer's number for {n}.
var shopPages = []string{
	"SELECT id FROM customers WHERE email = 'customer{n}@example.com' OR id = {n}",
	"SELECT email FROM customers WHERE email LIKE 'customer{n}%' ORDER BY email LIMIT 10",
	"SELECT id, status FROM orders WHERE customer_id = {n} ORDER BY placed DESC, id LIMIT 10",
	`SELECT n, brand, price * quantity FROM lines JOIN products p ON p.id = product_id WHERE order_id = {n} ORDER BY n`,
	`SELECT c.id, r.name, (SELECT count(*) FROM orders WHERE customer_id = c.id) FROM customers c JOIN regions r ON r.id = region_id
		WHERE c.id > {n} ORDER BY c.id LIMIT 20`,
	`SELECT EXISTS (SELECT FROM orders o JOIN lines l ON l.order_id = o.id WHERE customer_id = {n} AND product_id = 7)`,
}

var shopReports = []string{
	`SELECT r.name, sum(price * quantity) FROM lines JOIN orders o ON o.id = order_id JOIN customers c ON c.id = customer_id
		JOIN regions r ON r.id = region_id JOIN products p ON p.id = product_id
		WHERE placed >= '2026-01-01' AND placed < '2026-04-01' GROUP BY 1 ORDER BY 1`,
	`SELECT brand, count(*), sum(quantity) FROM lines JOIN products p ON p.id = product_id JOIN orders o ON o.id = order_id
		WHERE status = 'open' GROUP BY 1 ORDER BY 1`,
	`SELECT count(*) FROM customers c WHERE EXISTS (SELECT FROM orders o JOIN lines ON order_id = o.id JOIN products p ON p.id = product_id
		WHERE customer_id = c.id AND brand = 'brand 9' AND price > 80)`,
	`SELECT count(*) FROM customers c WHERE NOT EXISTS (SELECT FROM orders WHERE customer_id = c.id AND placed >= '2026-09-01')`,
	`SELECT sum(quantity) FROM lines JOIN products p ON p.id = product_id
		WHERE brand = 'brand 3' AND quantity > 3 OR brand = 'brand 4' AND price < 10 AND quantity = 1`,
	`SELECT customer_id, sum(quantity) FROM orders o JOIN lines ON order_id = o.id GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`,
}

// shop times some queries, which run once for each of so many customers.
func shop(queries []string, visits int) func(context.Context, *server) (turn, error) {
	return func(ctx context.Context, s *server) (turn, error) {
		customers, err := s.loadShop(ctx)
		var script []string
		for visit := range visits {
			customer := strconv.Itoa(1 + int(scatter(visit)%uint64(customers)))
			for _, query := range queries {
				script = append(script, strings.ReplaceAll(query, "{n}", customer))
			}
		}
		return func() (float64, string, error) {
			began := time.Now()
			result, err := s.query(ctx, script...)
			return since(began), result, err
		}, err
	}
}
