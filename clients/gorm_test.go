package clients

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"
)

type Customer struct {
	ID        string `gorm:"type:uuid;primaryKey;default:gen_random_uuid()"`
	Email     string `gorm:"size:80;not null;unique;comment:Where receipts go"`
	Visits    int    `gorm:"default:1;check:visits >= 0"`
	CreatedAt time.Time
	Orders    []Order `gorm:"constraint:OnDelete:CASCADE"`
	Tags      []Tag   `gorm:"many2many:customer_tags"`
}

type Order struct {
	ID         int64   `gorm:"primaryKey;autoIncrement:false"`
	CustomerID string  `gorm:"type:uuid"`
	Total      float64 `gorm:"type:numeric(8,2)"`
}

type Tag struct {
	Name string `gorm:"primaryKey"`
}

// statementLog records what GORM sends.
type statementLog struct {
	logger.Interface
	sent []string
}

func (l *statementLog) Trace(_ context.Context, _ time.Time, statement func() (string, int64), err error) {
	sql, _ := statement()
	if err != nil {
		sql = "failed: " + sql
	}
	l.sent = append(l.sent, sql)
}

func openGORM(t *testing.T) (*gorm.DB, *statementLog) {
	log := &statementLog{Interface: logger.Discard}
	db, err := gorm.Open(postgres.Open(startServer(t)), &gorm.Config{Logger: log, TranslateError: true})
	check(t, err)
	pool, err := db.DB()
	check(t, err)
	t.Cleanup(func() { check(t, pool.Close()) })
	check(t, db.AutoMigrate(&Customer{}, &Order{}, &Tag{}))
	return db, log
}

func TestGORMAssociations(t *testing.T) {
	db, _ := openGORM(t)
	created := Customer{Email: "a@example.com", Orders: []Order{{ID: 1, Total: 9.5}, {ID: 2, Total: 20}}, Tags: []Tag{{"new"}, {"trade"}}}
	check(t, db.Create(&created).Error)
	equal(t, "length of the generated id", len(created.ID), 36)
	check(t, db.Model(&created).Association("Tags").Delete(&Tag{"new"}))

	var found Customer
	byID := func(db *gorm.DB) *gorm.DB { return db.Order("id") }
	check(t, db.Preload("Orders", byID).Preload("Tags").First(&found, "email = ?", created.Email).Error)
	equal(t, "orders", found.Orders, []Order{{1, created.ID, 9.5}, {2, created.ID, 20}})
	equal(t, "tags", found.Tags, []Tag{{"trade"}})

	if err := db.Create(&Order{ID: 3, CustomerID: "00000000-0000-0000-0000-000000000000"}).Error; !errors.Is(err, gorm.ErrForeignKeyViolated) {
		t.Errorf("an order without a customer: %v", err)
	}
	check(t, db.Select("Tags").Delete(&found).Error)
	var orders int64
	check(t, db.Model(&Order{}).Count(&orders).Error)
	equal(t, "orders after the cascade", orders, 0)
}

func TestGORMUpsert(t *testing.T) {
	db, _ := openGORM(t)
	visit := clause.OnConflict{
		Columns:   []clause.Column{{Name: "email"}},
		DoUpdates: clause.Assignments(map[string]any{"visits": gorm.Expr("customers.visits + 1")}),
	}
	for _, email := range []string{"a@example.com", "b@example.com", "a@example.com"} {
		check(t, db.Clauses(visit).Create(&Customer{Email: email}).Error)
	}
	var visits []int
	check(t, db.Model(&Customer{}).Order("email").Pluck("visits", &visits).Error)
	equal(t, "visits", visits, []int{2, 1})
	if err := db.Create(&Customer{Email: "a@example.com"}).Error; !errors.Is(err, gorm.ErrDuplicatedKey) {
		t.Errorf("a plain insert of a duplicate: %v", err)
	}
}

func TestGORMIntrospection(t *testing.T) {
	db, log := openGORM(t)
	check(t, db.Exec("CREATE INDEX ASYNC by_customer ON orders (customer_id)").Error)
	m := db.Migrator()

	tables, err := m.GetTables()
	check(t, err)
	equal(t, "tables", slices.Sorted(slices.Values(tables)), []string{"customer_tags", "customers", "orders", "tags"})
	equal(t, "column, constraint, index, and a missing column",
		[]bool{m.HasColumn(&Order{}, "Total"), m.HasConstraint(&Customer{}, "Orders"), m.HasIndex(&Order{}, "by_customer"), m.HasColumn(&Order{}, "tax")},
		[]bool{true, true, true, false})

	indexes, err := m.GetIndexes(&Order{})
	check(t, err)
	if len(indexes) != 1 || indexes[0].Name() != "by_customer" || !slices.Equal(indexes[0].Columns(), []string{"customer_id"}) {
		t.Errorf("indexes: %+v", indexes)
	}

	columns, err := m.ColumnTypes(&Customer{})
	check(t, err)
	var described []string
	for _, c := range columns {
		described = append(described, fmt.Sprintf("%s %s key=%t unique=%t null=%t default=%s comment=%s", c.Name(), known(c.ColumnType()),
			known(c.PrimaryKey()), known(c.Unique()), known(c.Nullable()), known(c.DefaultValue()), known(c.Comment())))
	}
	equal(t, "columns", slices.Sorted(slices.Values(described)), []string{
		"created_at timestamp with time zone key=false unique=false null=true default= comment=",
		"email character varying(80) key=false unique=true null=false default= comment=Where receipts go",
		"id uuid key=true unique=false null=false default=gen_random_uuid() comment=",
		"visits bigint key=false unique=false null=true default=1 comment=",
	})

	// A second migration finds everything in place, so it only reads.
	log.sent = nil
	check(t, db.AutoMigrate(&Customer{}, &Order{}, &Tag{}))
	for _, sql := range log.sent {
		if !strings.HasPrefix(sql, "SELECT") {
			t.Errorf("the second migration sent %s", sql)
		}
	}
}

func known[T any](value T, _ bool) T { return value }
