# Three Litmus faults, one after another, with a rest before each.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: shop-game-day-
  namespace: litmus
spec:
  entrypoint: game-day
  serviceAccountName: argo-chaos
  arguments:
    parameters:
      - {name: rest, value: "30"}
  templates:
    - name: game-day
      steps:
        - - {name: warm-up, template: rest}
        - - name: delete-carts
            template: fault
            arguments:
              parameters:
                - {name: experiment, value: pod-delete}
                - {name: app, value: cart}
        - - {name: rest-1, template: rest}
        - - name: slow-prices
            template: fault
            arguments:
              parameters:
                - {name: experiment, value: pod-network-latency}
                - {name: app, value: prices}
                - {name: percent, value: "100"}
        - - {name: rest-2, template: rest}
        - - name: delete-database
            template: fault
            arguments:
              parameters:
                - {name: experiment, value: pod-delete}
                - {name: app, value: postgres}
                - {name: interval, value: "30"}

    - name: rest
      suspend:
        duration: "{{workflow.parameters.rest}}"

    - name: fault
      inputs:
        parameters:
          - {name: experiment}
          - {name: app}
          - {name: percent, value: "0"} # one pod
          - {name: interval, value: "10"}
      resource:
        action: create
        successCondition: status.engineStatus == completed
        manifest: |
          apiVersion: litmuschaos.io/v1alpha1
          kind: ChaosEngine
          metadata:
            generateName: {{inputs.parameters.app}}-
          spec:
            engineState: active
            chaosServiceAccount: litmus-admin
            appinfo: {appns: shop, applabel: "app={{inputs.parameters.app}}", appkind: deployment}
            experiments:
              - name: {{inputs.parameters.experiment}}
                spec:
                  components:
                    env:
                      - {name: TOTAL_CHAOS_DURATION, value: "30"}
                      - {name: PODS_AFFECTED_PERC, value: "{{inputs.parameters.percent}}"}
                      - {name: CHAOS_INTERVAL, value: "{{inputs.parameters.interval}}"}
                  probe:
                    - name: basket-answers
                      type: httpProbe
                      mode: Continuous
                      httpProbe/inputs:
                        url: http://shop.shop.svc.cluster.local/basket
                        method: {get: {criteria: "==", responseCode: "200"}}
                      runProperties: {probeTimeout: 2s, interval: 1s, attempt: 2, probePollingInterval: 2s}
