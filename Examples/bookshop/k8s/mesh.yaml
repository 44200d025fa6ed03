apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: web
  namespace: bookshop
spec:
  hosts: [books.example.com]
  gateways: [ingress]
  http:
    - route: [{destination: {host: web}}]
      retries:
        attempts: 2
        perTryTimeout: 1s
        retryOn: 5xx
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: catalog
  namespace: bookshop
spec:
  hosts: [catalog]
  http:
    - route: [{destination: {host: catalog}}]
      retries:
        attempts: 2
        perTryTimeout: 5s
        retryOn: 5xx
