package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
)

type secretCommand struct {
	Set    secretSetCommand    `cmd:"" help:"Store a secret, typed or piped in, for a keychain reference."`
	Delete secretDeleteCommand `cmd:"" help:"Remove a secret."`
}

type secretSetCommand struct {
	Name string `arg:""`
}

func (c *secretSetCommand) Run(a *app) error {
	if strings.Contains(c.Name, "}") {
		return errors.New("a secret's name cannot hold }")
	}
	value, err := a.readSecret(c.Name)
	if err != nil {
		return err
	}
	if value == "" {
		return errors.New("the secret is empty; nothing was stored")
	}
	if err := config.SetSecret(c.Name, value); err != nil {
		return fmt.Errorf("cannot use the system's credential store (%w); "+
			"where there is none, use ${env:NAME} or ${file:PATH}", err)
	}
	fmt.Fprintf(a.stdout, "Stored. In connections.json, write \"${keychain:%s}\".\n", c.Name)
	return nil
}

func (a *app) readSecret(name string) (string, error) {
	if !isTerminal(os.Stdin) {
		value, err := readInput()
		return strings.TrimRight(value, "\r\n"), err
	}
	fd := int(os.Stdin.Fd())
	echoing, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(os.Stderr, "Secret for %s: ", name)
	defer fmt.Fprintln(os.Stderr)
	typed := make(chan []byte, 1)
	go func() {
		value, _ := term.ReadPassword(fd)
		typed <- value
	}()
	select {
	case value := <-typed:
		return string(value), nil
	case <-a.ctx.Done():
		return "", errors.Join(errors.New("cancelled"), term.Restore(fd, echoing))
	}
}

type secretDeleteCommand struct {
	Name string `arg:""`
}

func (c *secretDeleteCommand) Run(*app) error { return config.DeleteSecret(c.Name) }
