package dynamo

import (
	"bytes"
	"crypto/rand"
	"hash/crc32"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

const (
	// maxBody is DynamoDB's limit on a request.
	maxBody = 16 << 20
	// drainTime is how long the rest of a longer one is read, after the refusal.
	drainTime = 5 * time.Second
	// bodyCopies counts the bytes of a request or a reply as text, with room to grow, and as values.
	bodyCopies = 4
	// maxPooled bounds the buffers that are used again.
	maxPooled = 2 << 20
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && r.URL.Path == "/" && checkOrigin(r) == nil {
		send(w, http.StatusOK, "text/plain", []byte("healthy: dsql-local's DynamoDB endpoint\n"))
		return
	}
	buffer := buffers.Get().(*bytes.Buffer)
	defer func() {
		buffer.Reset()
		if buffer.Cap() <= maxPooled {
			buffers.Put(buffer)
		}
	}()
	var target string
	if r.Method == http.MethodPost {
		target = r.Header.Get("X-Amz-Target")
	}
	memory := budget.Account{Budget: s.memory}
	defer memory.Release()
	err := read(r, buffer, &memory)
	if err != nil {
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex() // without it, the client may miss the reply
		defer drain(control, r.Body)
	} else {
		err = s.admit(r, buffer.Bytes())
	}
	var database *Database
	if err == nil {
		database, err = s.choose(r)
	}
	var reply any
	if err == nil {
		reply, err = s.run(database, target, buffer.Bytes())
	}
	buffer.Reset()
	if err == nil {
		err = json.MarshalWrite(meteredWriter{buffer, &memory}, reply)
	}
	status := http.StatusOK
	if err != nil {
		buffer.Reset()
		status = s.refuse(buffer, r, err)
	} else if s.log.Enabled(r.Context(), slog.LevelDebug) {
		s.log.Debug("DynamoDB request", "target", target)
	}
	send(w, status, "application/x-amz-json-1.0", buffer.Bytes())
}

// read reads a request's body, and reserves the memory that serving it takes. After
// an error, part of the body may be left.
func read(r *http.Request, body *bytes.Buffer, memory *budget.Account) error {
	const step = 256 << 10
	for r.ContentLength <= maxBody && body.Len() <= maxBody {
		n, err := body.ReadFrom(io.LimitReader(r.Body, step))
		if err != nil {
			return fault.New(fault.Serialization, "The request could not be read: %v", err)
		}
		if err := memory.Add(bodyCopies * int(n)); err != nil {
			return err
		}
		if n < step && body.Len() <= maxBody {
			return nil
		}
	}
	return fault.Invalid("Request size exceeded %d bytes", maxBody).WithStatus(http.StatusRequestEntityTooLarge)
}

// meteredWriter reserves the memory of a reply as it grows.
type meteredWriter struct {
	reply  *bytes.Buffer
	memory *budget.Account
}

func (w meteredWriter) Write(p []byte) (int, error) {
	if err := w.memory.Add(bodyCopies * len(p)); err != nil {
		return 0, err
	}
	return w.reply.Write(p)
}

// drain lets a client finish sending, as many read no reply before they have.
func drain(control *http.ResponseController, body io.Reader) {
	if control.Flush() == nil && control.SetReadDeadline(time.Now().Add(drainTime)) == nil {
		_, _ = io.Copy(io.Discard, body) // the connection closes if this fails
	}
}

// refuse logs an error and writes its reply, and returns the HTTP status.
func (s *Server) refuse(body *bytes.Buffer, r *http.Request, err error) int {
	e, status, level := fault.Of(err), http.StatusBadRequest, slog.LevelInfo
	switch {
	case budget.IsShortage(err):
		e, status, level = fault.New(fault.Internal, "dsql-local is out of memory; raise --max-memory"), http.StatusInternalServerError, slog.LevelWarn
	case e == nil:
		e, status, level = fault.New(fault.Internal, "Internal server error; see dsql-local's log"), http.StatusInternalServerError, slog.LevelError
	case e.Kind == fault.Internal:
		status = http.StatusInternalServerError
	case e.Status != 0:
		status = e.Status
	case e.Kind == fault.ConditionFailed || e.Kind == fault.TransactionCanceled || e.Kind == fault.NotFound:
		err, level = e, slog.LevelDebug // applications ask for these
	default:
		err = e
	}
	s.log.Log(r.Context(), level, "DynamoDB request refused", "target", r.Header.Get("X-Amz-Target"), "type", e.Kind, "error", err)
	members := map[string]any{"__type": e.Kind.Type(), e.Kind.MessageMember(): e.Message}
	maps.Copy(members, e.Members)
	// A message may quote a header, which need not be UTF-8. Nothing else can fail.
	_ = json.MarshalWrite(body, members, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return status
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	header := w.Header()
	header["Content-Type"] = []string{contentType}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	header["X-Amzn-Requestid"] = []string{rand.Text()}
	header["X-Amz-Crc32"] = []string{strconv.FormatUint(uint64(crc32.ChecksumIEEE(body)), 10)}
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only if the client has gone
}
