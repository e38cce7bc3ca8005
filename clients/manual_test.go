package clients

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// otherwiseTested are the pages whose examples other tests run, or that have only commands for contributors.
var otherwiseTested = []string{"connecting.md", "frameworks.md", "migrations.md", "performance.md"}

// TestManual follows the README in a copy of examples/blog, and then each page from there.
func TestManual(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	check(t, err)
	for _, page := range pages {
		if slices.Contains(otherwiseTested, filepath.Base(page)) {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			r := newReader(t)
			readme := readFile(t, "../README.md")
			if filepath.Base(page) != "architecture.md" { // which has no examples, and so tests the whole README
				_, readme, _ = strings.Cut(readme, "## From PostgreSQL to a deploy")
			}
			r.read(readme)
			r.read(readFile(t, page))
		})
	}
}

// reader types the examples of the manual into a shell.
type reader struct {
	*testing.T
	site    site
	path    string
	exports string
	// dynamoAddress stands in for the manual's, once a server has been started on it.
	dynamoAddress string
}

const documentedDynamoAddress = "127.0.0.1:8000"

func newReader(t *testing.T) *reader {
	psql := findProgram(t, "psql", ") 16.")
	r := &reader{T: t, site: startSite(t, nil), path: filepath.Dir(binary) + ":" + filepath.Dir(psql) + ":" + os.Getenv("PATH")}
	check(t, os.CopyFS(r.site.dir, os.DirFS("../examples/blog")))
	return r
}

func (r *reader) read(page string) {
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		switch language, code := block[1], block[2]; {
		case language == "console":
			r.console(code)
		case language == "sql":
			r.succeed(`psql "$DATABASE_URL" --set ON_ERROR_STOP=1`, code)
		case language != "sh" || goCommand.MatchString(code):
			// These are illustrations, Go code, and the go commands that TestGettingTheModule and CI run.
		case strings.HasSuffix(code, " &\n"):
			r.serve(strings.TrimSuffix(code, " &\n"))
		default:
			r.succeed(code, "")
		}
	}
}

var (
	goCommand  = regexp.MustCompile(`(?m)(^|" )go `)
	transcript = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n((?:[^$\n].*\n|\n)*)`)
	hostOfURL  = regexp.MustCompile(`://(?:[^@/\s]*@)?([^/\s]*)`)
	psqlInput  = regexp.MustCompile(`(?m)^postgres=> (.*\n)`)
)

// console runs each command, and compares its output. There, "..." stands for any text.
func (r *reader) console(block string) {
	for _, m := range transcript.FindAllStringSubmatch(block, -1) {
		line, shown := m[1], psqlInput.ReplaceAllString(m[2], "")
		if strings.HasPrefix(line, "export ") {
			r.exports += line + "\n"
			continue
		}
		var input string
		for _, typed := range psqlInput.FindAllStringSubmatch(m[2], -1) {
			input += typed[1]
		}
		printed, err := r.run(line, input)
		pattern := strings.NewReplacer("\n\\.\\.\\.\n", "\n.*", `\.\.\.`, ".*").Replace(regexp.QuoteMeta("\n" + shown))
		showsFailure := strings.Contains(shown, "error[") || strings.Contains(shown, "Incomplete")
		if !regexp.MustCompile("(?s)^"+pattern+"$").MatchString("\n"+printed) || (err != nil) != showsFailure {
			r.Fatalf("%s\nended with %v, and printed:\n%s\nThe manual shows:\n%s", line, err, printed, shown)
		}
	}
}

func (r *reader) succeed(script, input string) {
	if printed, err := r.run(script, input); err != nil {
		r.Fatalf("%s%s\nended with %v, and printed:\n%s", script, input, err, printed)
	}
}

// run points a script at the reader's own servers, and runs it.
func (r *reader) run(script, input string) (string, error) {
	script = strings.ReplaceAll(r.exports+script, "127.0.0.1:5432", "127.0.0.1:"+r.site.port)
	script = strings.ReplaceAll(script, documentedDynamoAddress, r.dynamoAddress)
	for _, url := range hostOfURL.FindAllStringSubmatch(script, -1) {
		if url[1] != "127.0.0.1:"+r.site.port && url[1] != r.dynamoAddress {
			r.Fatalf("an example names %s, which is no server of this test:\n%s", url[1], script)
		}
	}
	cmd := r.site.command(r.T, "bash", "-ec", script)
	cmd.Env = append(cmd.Env, "PATH="+r.path, "PGHOST=127.0.0.1", "PGPORT="+r.site.port,
		"AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy")
	cmd.Stdin = strings.NewReader(input)
	printed, err := cmd.CombinedOutput()
	return regexp.MustCompile(`(?m) +$`).ReplaceAllString(string(printed), ""), err
}

// serve starts a server that the manual starts in the background, in place of the last one.
func (r *reader) serve(line string) {
	servesDynamo := strings.Contains(line, documentedDynamoAddress)
	if servesDynamo {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		check(r.T, err)
		r.dynamoAddress = free.Addr().String()
		check(r.T, free.Close())
	}
	r.site = startSiteIn(r.T, r.site.dir, nil, strings.Fields(strings.ReplaceAll(line, documentedDynamoAddress, r.dynamoAddress))[1:]...)
	if servesDynamo {
		r.makeWorkTable()
	}
}

// makeWorkTable gives the page on DynamoDB a table whose items are older than its index.
func (r *reader) makeWorkTable() {
	client, table, index := dynamoClient("http://"+r.dynamoAddress), "Work", "GSI1"
	sure(client.CreateTable(r.Context(), &dynamodb.CreateTableInput{
		TableName: &table, BillingMode: types.BillingModePayPerRequest,
		AttributeDefinitions: stringAttributes("PK"), KeySchema: keySchema("PK", "")[:1],
	}))
	for _, key := range []string{"task1", "task2", "task3", "task4"} {
		task := map[string]any{"PK": key, "memberId": "m1", "createdAt": "2026-01-01"}
		if key == "task4" {
			task["GSI1PK"], task["GSI1SK"] = "MEMBER#m1", 2026
		}
		sure(client.PutItem(r.Context(), &dynamodb.PutItemInput{TableName: &table, Item: itemOf(task)}))
	}
	sure(client.UpdateTable(r.Context(), &dynamodb.UpdateTableInput{
		TableName: &table, AttributeDefinitions: stringAttributes("GSI1PK", "GSI1SK"),
		GlobalSecondaryIndexUpdates: []types.GlobalSecondaryIndexUpdate{{Create: &types.CreateGlobalSecondaryIndexAction{
			IndexName: &index, KeySchema: keySchema("GSI1PK", "GSI1SK"), Projection: &types.Projection{ProjectionType: types.ProjectionTypeAll},
		}}},
	}))
	r.succeed(`psql "$DATABASE_URL" -c "CALL emulator.finish_jobs()"`, "")
}

// TestGettingTheModule follows the manual from an empty module to the README's test.
func TestGettingTheModule(t *testing.T) {
	_, section, _ := strings.Cut(readFile(t, "../docs/testing.md"), "### Getting the module")
	clone, err := filepath.Abs("..")
	check(t, err)
	_, example, _ := strings.Cut(readFile(t, "../README.md"), "```go\n")
	example, _, _ = strings.Cut(example, "```")
	source := "package app\n\nimport (\n\t\"testing\"\n\n\t\"github.com/dsql-local/dsql-local/dsqltest\"\n)\n\n" + example

	script := strings.Replace(codeBlock.FindStringSubmatch(section)[2], "../dsql-local", clone, 1)
	cmd := command(t, "bash", "-ec", "go mod init app\n"+script+"go test")
	cmd.Dir, cmd.Env = t.TempDir(), os.Environ()
	check(t, os.WriteFile(filepath.Join(cmd.Dir, "app_test.go"), []byte(source), 0o600))
	wantText(t, output(t, cmd), "PASS")
}
