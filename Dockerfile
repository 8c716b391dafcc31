FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY server server
COPY web web
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /mcp-sqlserver ./server && mkdir /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /mcp-sqlserver /
COPY --from=build --chown=65532 /data /data
USER 65532
ENV HOME=/data MSSQL_MCP_CONNECTIONS=/config/connections.json
EXPOSE 8080
ENTRYPOINT ["/mcp-sqlserver", "--http", ":8080"]
