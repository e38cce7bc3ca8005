package statement

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/budget"
)

func TestCacheIsBounded(t *testing.T) {
	cache := NewCache(budget.New(1 << 30))
	parse := func(text string) {
		if _, err := cache.parse(cacheKey{text: text}); err != nil {
			t.Fatal(err)
		}
	}
	parse("SELECT 1" + strings.Repeat(" ", maxCachedLength))
	if n := cache.entries.Len(); n != 0 {
		t.Errorf("a long statement made %d entries", n)
	}
	for i := range cachedStatements + 10 {
		parse(fmt.Sprint("SELECT ", i))
	}
	if n := cache.entries.Len(); n != cachedStatements {
		t.Errorf("the cache has %d entries", n)
	}
}
