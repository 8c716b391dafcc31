-- A shop. {orders} and {seed} vary between the copies. Every row is computed from its number.
BEGIN;
CREATE TABLE Customers (
    CustomerId INTEGER PRIMARY KEY,
    Name TEXT NOT NULL,
    Email TEXT NOT NULL UNIQUE,
    Country TEXT NOT NULL DEFAULT 'GB'
);
CREATE TABLE Products (
    ProductId INTEGER PRIMARY KEY,
    Name TEXT NOT NULL,
    PriceCents INTEGER NOT NULL CHECK (PriceCents > 0)
);
CREATE TABLE Orders (
    OrderId INTEGER PRIMARY KEY,
    CustomerId INTEGER NOT NULL REFERENCES Customers (CustomerId),
    OrderedAt DATETIME NOT NULL,
    Status TEXT NOT NULL
);
CREATE TABLE OrderLines (
    OrderId INTEGER NOT NULL REFERENCES Orders (OrderId) ON DELETE CASCADE,
    LineNumber INTEGER NOT NULL,
    ProductId INTEGER NOT NULL REFERENCES Products (ProductId),
    Quantity INTEGER NOT NULL,
    PRIMARY KEY (OrderId, LineNumber)
);
CREATE TABLE RequestMetrics (
    MeasuredAt DATETIME NOT NULL,
    Endpoint TEXT NOT NULL,
    ResponseMs REAL NOT NULL
);
CREATE VIEW OrderTotals AS
SELECT l.OrderId, sum(l.Quantity * p.PriceCents) AS TotalCents
FROM OrderLines AS l
JOIN Products AS p ON p.ProductId = l.ProductId
GROUP BY l.OrderId;

CREATE TEMP TABLE numbers AS
WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < max({orders}, 600))
SELECT n, (n * n * 7919 + n * {seed}) % 10007 AS noise FROM up;

INSERT INTO Customers
SELECT n, 'Customer ' || n, 'customer' || n || '@example.com', substr('GBGBDEFRESNL', noise % 6 * 2 + 1, 2) FROM numbers WHERE n <= 120;
INSERT INTO Products SELECT n, 'Product ' || n, 199 + noise FROM numbers WHERE n <= 40;
INSERT INTO Orders
SELECT n, 1 + noise % 120, datetime('now', ((n - {orders}) * 97) || ' minutes'), iif(n > {orders} - 20, 'open', iif(noise % 25, 'shipped', 'cancelled'))
FROM numbers WHERE n <= {orders};
INSERT INTO OrderLines
SELECT n, 1, 1 + noise % 40, 1 + n % 3 FROM numbers WHERE n <= {orders}
UNION ALL
SELECT n, 2, 1 + n % 40, 1 FROM numbers WHERE n <= {orders} AND noise % 3 = 0;

-- Two days, every 15 minutes. From 9 to 6 hours ago, checkout was slow.
INSERT INTO RequestMetrics
SELECT datetime(unixepoch() / 900 * 900 - (n - 1) / 3 * 900, 'unixepoch'), CASE n % 3 WHEN 0 THEN '/checkout' WHEN 1 THEN '/search' ELSE '/home' END,
       80 + n % 3 * 15 + noise % 200 / 10.0 + iif(n % 3 = 0 AND (n - 1) / 3 BETWEEN 25 AND 36, 900 + noise % 300, 0)
FROM numbers WHERE n <= 576;

CREATE INDEX IX_Orders_CustomerId ON Orders (CustomerId);
CREATE INDEX IX_Orders_Customer ON Orders (CustomerId);
CREATE INDEX IX_Orders_OrderedAt ON Orders (OrderedAt);
COMMIT;
