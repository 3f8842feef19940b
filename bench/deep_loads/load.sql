-- A mixed load: inserts, indexes, joins, grouping, sorting, searching and updates.
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, amount REAL, note TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40000)
INSERT INTO customers SELECT i, printf('%x', i * 2654435761 % 4294967296), i * i % 97 FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500000)
INSERT INTO orders SELECT i, 1 + i * 48271 % 2147483647 % 40000, i * i % 9973 / 10.0,
                          printf('order %x', i * 40503 % 1000003) FROM n;
CREATE INDEX by_customer ON orders(customer);
CREATE INDEX by_name ON customers(name);
SELECT region, count(*), avg(amount) FROM orders JOIN customers ON customers.id = customer
GROUP BY region ORDER BY 3 DESC LIMIT 3;
SELECT count(DISTINCT note) FROM orders WHERE note LIKE '%a%1%' OR amount > 700;
SELECT name, (SELECT max(amount) FROM orders WHERE customer = customers.id) AS top FROM customers
ORDER BY top DESC, name LIMIT 3;
UPDATE orders SET amount = amount * 1.1, customer = customer + 1 WHERE id % 3 = 0;
DELETE FROM orders WHERE amount < 200;
SELECT sum(rank) FROM (SELECT rank() OVER (PARTITION BY customer ORDER BY amount) AS rank FROM orders);
