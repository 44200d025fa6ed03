apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: bookshop
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: bookshop/web:1.4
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
  name: web
  namespace: bookshop
spec:
  selector: {app: web}
  ports: [{name: http, port: 8080}]
