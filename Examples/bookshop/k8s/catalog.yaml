apiVersion: apps/v1
kind: Deployment
metadata:
  name: catalog
  namespace: bookshop
spec:
  replicas: 3
  strategy:
    type: Recreate
  selector:
    matchLabels: {app: catalog}
  template:
    metadata:
      labels: {app: catalog}
    spec:
      containers:
        - name: catalog
          image: bookshop/catalog:1.4
          resources:
            requests: {cpu: 250m}
            limits: {cpu: 500m}
          readinessProbe:
            httpGet: {path: /healthz, port: 8080}
            periodSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5}
---
apiVersion: v1
kind: Service
metadata:
  name: catalog
  namespace: bookshop
spec:
  selector: {app: catalog}
  ports: [{name: http, port: 8080}]
