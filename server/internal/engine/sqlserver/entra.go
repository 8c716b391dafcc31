package sqlserver

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	gomssql "github.com/microsoft/go-mssqldb"
	"golang.org/x/sync/singleflight"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
)

// sqlClientID is the public application that Microsoft's SQL drivers sign people in with.
const sqlClientID = "2fd908ad-0664-4344-b9be-cd3e8b574c38"

// The server names the authority and the resource at login. It is believed only this far, or a
// false server could collect the password, or a token for some other service.
var (
	authorityHosts = map[string]string{
		"login.windows.net":                "login.microsoftonline.com",
		"login.microsoftonline.com":        "login.microsoftonline.com",
		"login.microsoftonline.us":         "login.microsoftonline.us",
		"login.chinacloudapi.cn":           "login.chinacloudapi.cn",
		"login.partner.microsoftonline.cn": "login.chinacloudapi.cn",
	}
	sqlResources = []string{
		"database.windows.net", "database.usgovcloudapi.net", "database.chinacloudapi.cn", "sql.azuresynapse.net",
	}
)

func entraWorkflow(login config.LoginType) byte {
	if login == config.EntraVM || login == config.EntraAppService {
		return gomssql.FedAuthADALWorkflowMSI
	}
	return gomssql.FedAuthADALWorkflowPassword
}

// entraTokens holds an entry's one credential and its current token.
type entraTokens struct {
	login   config.Login
	flights singleflight.Group

	mu         sync.Mutex
	credential azcore.TokenCredential
	scope      string
	current    azcore.AccessToken
}

// token outlives its caller: a person at a sign-in page needs longer than a login may wait.
func (t *entraTokens) token(ctx context.Context, server, resource, authority string) (string, error) {
	target, err := url.Parse(resource)
	if err != nil || !slices.Contains(sqlResources, target.Host) && !strings.EqualFold(target.Host, server) {
		return "", fmt.Errorf("the server asked for a token for %q, which is not a SQL service", resource)
	}
	scope := strings.TrimSuffix(resource, "/.default") + "/.default"
	select {
	case got := <-t.flights.DoChan(scope, func() (any, error) { return t.refresh(scope, authority) }):
		token, _ := got.Val.(string)
		return token, got.Err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (t *entraTokens) refresh(scope, authority string) (token string, err error) {
	defer func() {
		if fault := recover(); fault != nil { // singleflight would end the process
			err = fmt.Errorf("%v", fault)
		}
	}()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.scope == scope && time.Until(t.current.ExpiresOn) > 5*time.Minute {
		return t.current.Token, nil
	}
	if t.credential == nil {
		credential, err := newCredential(t.login, authority)
		if err != nil {
			return "", err
		}
		t.credential = credential
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	t.current, err = t.credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
	t.scope = scope
	if err != nil {
		return "", fmt.Errorf("%s", strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), "-----", "")), " "))
	}
	return t.current.Token, nil
}

func newCredential(l config.Login, authority string) (azcore.TokenCredential, error) {
	named, err := url.Parse(authority)
	if err != nil {
		named = new(url.URL)
	}
	host := cmp.Or(l.AuthorityHost, os.Getenv("AZURE_AUTHORITY_HOST"))
	private := host != ""
	if !private {
		known, ok := authorityHosts[strings.ToLower(named.Host)]
		if !ok {
			return nil, fmt.Errorf("the server named %q as its authority, which is not Microsoft's; "+
				"if that is right, set authentication.options.authorityHost", named.Host)
		}
		host = "https://" + known
	}
	client := azcore.ClientOptions{Cloud: cloud.Configuration{ActiveDirectoryAuthorityHost: host}}
	tenant := cmp.Or(l.TenantID, strings.Trim(named.Path, "/"), "organizations")
	switch l.Type {
	case config.EntraPassword:
		//nolint:staticcheck // deprecated for its lack of MFA, but the Node server's users have it
		return azidentity.NewUsernamePasswordCredential(tenant, cmp.Or(l.ClientID, sqlClientID), l.User, l.Password,
			&azidentity.UsernamePasswordCredentialOptions{ClientOptions: client, DisableInstanceDiscovery: private})
	case config.EntraSecret:
		return azidentity.NewClientSecretCredential(tenant, l.ClientID, l.ClientSecret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: client, DisableInstanceDiscovery: private})
	case config.EntraInteractive:
		return azidentity.NewInteractiveBrowserCredential(&azidentity.InteractiveBrowserCredentialOptions{
			ClientOptions: client, DisableInstanceDiscovery: private,
			TenantID: tenant, ClientID: cmp.Or(l.ClientID, sqlClientID), LoginHint: l.User,
		})
	case config.EntraCLI:
		return azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: l.TenantID})
	case config.EntraVM, config.EntraAppService:
		return managedIdentity(l.ClientID)
	}
	usual, err := azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{
		ClientOptions: client, DisableInstanceDiscovery: private, TenantID: l.TenantID,
	})
	if err != nil || l.ClientID == "" {
		return usual, err
	}
	// The default chain takes a managed identity's id only from the environment.
	identity, err := managedIdentity(l.ClientID)
	if err != nil {
		return nil, err
	}
	return azidentity.NewChainedTokenCredential([]azcore.TokenCredential{optional{identity}, usual}, nil)
}

func managedIdentity(clientID string) (azcore.TokenCredential, error) {
	var options azidentity.ManagedIdentityCredentialOptions
	if clientID != "" {
		options.ID = azidentity.ClientID(clientID)
	}
	return azidentity.NewManagedIdentityCredential(&options)
}

// optional lets a chain move on, as it must on a machine outside Azure.
type optional struct{ azcore.TokenCredential }

func (o optional) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	token, err := o.TokenCredential.GetToken(ctx, options)
	if err != nil {
		err = azidentity.NewCredentialUnavailableError(err.Error())
	}
	return token, err
}
