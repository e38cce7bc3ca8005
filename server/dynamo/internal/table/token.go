package table

import (
	"encoding/binary"
	"time"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/storage"
)

// [storage.DynamoTokenSpace] has two keys for each token, where a time is the end
// of the token's life, in big-endian Unix microseconds:
//
//	"t" token:       the time, then the request's digest
//	"e" time, token: nothing
const (
	tokenLife = 10 * time.Minute
	// Tokens are purged in batches, so that few transactions meet over it.
	purgeAfter = time.Minute
	purgeBatch = 10000
	stampSize  = 8
)

func stamp(t time.Time) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(t.UnixMicro())))
}

// UseToken records a transaction's ClientRequestToken. It reports whether a request
// with the same digest has committed under that token within the token's life.
func (tx *Txn) UseToken(token, digest string) (repeated bool, err error) {
	const space = storage.DynamoTokenSpace
	store, now := tx.txn.Store, tx.Now()
	held, found, err := store.Get(space, "t"+token)
	switch {
	case err != nil:
		return false, err
	case !found:
	case held[:stampSize] < stamp(now):
		store.Delete(space, "e"+held[:stampSize]+token, storage.KeyWrite)
	case held[stampSize:] != digest:
		return false, fault.New(fault.TokenMismatch, "The request uses the same client token as a previous, but non-identical request")
	default:
		return true, nil
	}
	if err := tx.purgeTokens(now); err != nil {
		return false, err
	}
	end := stamp(now.Add(tokenLife))
	store.Put(space, "t"+token, end+digest, storage.KeyWrite)
	store.Put(space, "e"+end+token, "", storage.KeyWrite)
	return false, nil
}

func (tx *Txn) purgeTokens(now time.Time) error {
	const space = storage.DynamoTokenSpace
	store, purged := tx.txn.Store, 0
	return scan(store.Snapshot(), space, storage.Range{Start: "e", End: "e" + stamp(now)}, func(key, _ string) error {
		if purged == 0 && key > "e"+stamp(now.Add(-purgeAfter)) || purged == purgeBatch {
			return ErrStop
		}
		purged++
		store.Delete(space, key, storage.KeyWrite)
		store.Delete(space, "t"+key[1+stampSize:], storage.KeyWrite)
		return nil
	})
}
