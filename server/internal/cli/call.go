package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tools"
)

type callCommand struct {
	Tool      string   `arg:"" help:"Such as list_connections or query."`
	Arguments []string `arg:"" optional:"" name:"name=value" sep:"none" help:"The tool's arguments. A value of - is read from standard input."`
}

func (c *callCommand) Run(a *app) error {
	tool, err := tools.Find(c.Tool)
	if err != nil {
		return err
	}
	arguments, err := c.parseArguments()
	if err != nil {
		return err
	}
	run := func(approved string) tools.Reply {
		call := &tools.Call{Fleet: a.fleet, Arguments: result.JSON(arguments), CanAsk: isTerminal(os.Stdin) && isTerminal(os.Stderr), Approved: approved}
		bar := new(progressBar)
		if isTerminal(os.Stderr) {
			call.Progress = bar.draw
		}
		defer bar.clear()
		reply, _ := a.audit.Run(a.ctx, "(command line)", tool, call)
		return reply
	}
	reply := run("")
	if reply.Question != nil && a.confirm(reply.Question.Text) {
		reply = run(reply.Question.Subject)
	}
	if reply.Question != nil {
		return errors.New("not run: it was not approved")
	}
	fmt.Fprintln(a.stdout, reply.Text)
	if reply.IsError {
		return errReported
	}
	return nil
}

func (c *callCommand) parseArguments() (map[string]string, error) {
	arguments := map[string]string{}
	for i, pair := range c.Arguments {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf(`argument %d is not name=value; quote a value with spaces, as in sql="SELECT 1"`, i+1)
		}
		if _, repeated := arguments[name]; repeated {
			return nil, fmt.Errorf("argument %q is given twice", name)
		}
		if value == "-" {
			var err error
			if value, err = readInput(); err != nil {
				return nil, err
			}
		}
		arguments[name] = value
	}
	return arguments, nil
}

func readInput() (string, error) {
	const limit = 64 << 20
	content, err := io.ReadAll(io.LimitReader(os.Stdin, limit+1))
	if err != nil {
		return "", err
	}
	if len(content) > limit {
		return "", errors.New("standard input is over the limit of 64 MB")
	}
	if content, err = config.DecodeText(content); err == nil && !utf8.Valid(content) {
		err = errors.New("standard input is not UTF-8; save the file as UTF-8")
	}
	return string(content), err
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func (a *app) confirm(question string) bool {
	fmt.Fprintf(os.Stderr, "%s\n\nType yes to run it: ", question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- line
	}()
	select {
	case line := <-answer:
		return strings.EqualFold(strings.TrimSpace(line), "yes")
	case <-a.ctx.Done():
		return false
	}
}
