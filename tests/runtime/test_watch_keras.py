"""Each function is a piece of user code. `# expect:` marks the line of each finding."""

import keras
import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from runtime_expectations import cases_of, check_case
from sklearn.metrics import brier_score_loss, classification_report, recall_score, roc_auc_score

import runtime_checks as rc

QUICK = {"batch_size": 2000, "verbose": 0}


def network(*metrics, outputs=1, loss="binary_crossentropy"):
    keras.utils.set_random_seed(0)
    last = keras.layers.Dense(outputs, "sigmoid" if outputs == 1 else "softmax")
    model = keras.Sequential([keras.Input((8,)), last])
    model.compile(keras.optimizers.Adam(0.1), loss, metrics=list(metrics))
    return model


def case_accuracy_alone_is_one_finding_a_model(d):
    model = network("accuracy")
    model.fit(d.X_train, d.y_train, validation_split=0.2, **QUICK)
    model.evaluate(d.X_test, d.y_test, **QUICK)  # expect: IMB002 class 0 gives 95.0%
    model = network("acc", outputs=2, loss="categorical_crossentropy")
    model.fit(d.X, np.eye(2)[d.y], **QUICK)  # expect: IMB002


def case_a_compiled_metric_sees_the_rare_class(d):
    network("accuracy", "auc").fit(d.X, d.y, **QUICK)


def case_a_metric_is_updated_by_hand(d):
    model = network("accuracy")
    model.fit(d.X, d.y, **QUICK)
    keras.metrics.Recall()(d.y, model.predict(d.X, **QUICK))


def case_a_report_follows(d):
    X, y = SMOTE().fit_resample(d.X_train, d.y_train)
    model = network("accuracy")
    model.fit(X, y, validation_data=(d.X_test, d.y_test), **QUICK)
    classification_report(d.y_test, model.predict(d.X_test, **QUICK) > 0.5)


def case_a_loss_of_ones_own(d):
    model = network("accuracy", loss=lambda y, p: keras.losses.binary_crossentropy(y, p))
    model.fit(d.X, d.y, **QUICK)  # expect: IMB002


def case_training_rows_out_of_sight_may_be_the_resampled_ones(d):
    X, y = SMOTE().fit_resample(d.X_train, d.y_train)
    model = network("accuracy")
    model.fit(((X, y) for _ in range(3)), steps_per_epoch=1, shuffle=False, verbose=0)
    model.evaluate(X, y, **QUICK)


def case_argmax_of_one_output(d):
    model = network()
    predicted = np.argmax(model.predict(d.X, **QUICK), axis=-1)  # expect: IMB025
    recall_score(d.y, y_pred=predicted)
    recall_score(d.y, model.predict(d.X, **QUICK).argmax(1))  # expect: IMB025
    recall_score(d.y, (model.predict(d.X, **QUICK) > 1).astype(int).ravel())


def case_a_sigmoid_before_a_loss_on_logits(d):
    loss = keras.losses.BinaryCrossentropy(from_logits=True)
    network(loss=loss).fit(d.X, d.y, **QUICK)  # expect: IMB020


def case_weighted_accuracy(d):
    model = network()
    model.compile("sgd", "binary_crossentropy", weighted_metrics=["accuracy"])
    model.evaluate(d.X, d.y, sample_weight=1.0 + 18 * d.y, **QUICK)


def case_a_regression(d):
    model = keras.Sequential([keras.layers.Dense(1)])
    model.compile(loss="mse", metrics=["mae"])
    model.fit(d.X, d.y, sample_weight=1 / (1 + d.y), **QUICK)


def case_weights(d):
    X, y = SMOTE().fit_resample(d.X_train, d.y_train)
    network().fit(X, y, class_weight={0: 1, 1: 19}, **QUICK)  # expect: IMB003 by SMOTE
    network().fit(d.X, d.y, class_weight={0: 19, 1: 1}, **QUICK)  # expect: IMB011
    network().fit(x=d.X, y=d.y, sample_weight=19.0 - 18 * d.y, **QUICK)  # expect: IMB011


def case_validation_split_of_resampled_rows(d):
    X, y = SMOTE().fit_resample(d.X, d.y)  # expect: IMB007
    network("accuracy").fit(X, y, validation_split=0.2, **QUICK)


def case_resampled_held_out_rows(d):
    model = network("accuracy")
    X, y = SMOTE().fit_resample(d.X_test, d.y_test)  # expect: IMB005
    model.fit(d.X_train, d.y_train, validation_data=(X, y), **QUICK)
    X, y = SMOTE().fit_resample(d.X_test, d.y_test)  # expect: IMB005
    model.evaluate(X, y, **QUICK)


def case_predictions(d):
    model = network()
    model.fit(d.X, d.y, class_weight={0: 1, 1: 19}, epochs=10, **QUICK)
    p = model.predict(d.X, **QUICK)
    roc_auc_score(d.y, p)
    brier_score_loss(d.y, p)  # expect: IMB006
    roc_auc_score(d.y, p > 0.5)  # expect: IMB016
    recall_score(p.round(), d.y)  # expect: IMB015


@pytest.mark.parametrize("case", cases_of(globals()))
def test_findings(case, data):
    check_case(globals()[case], data)


def test_labels_out_of_sight_are_owned_up_to(data):
    with rc.watch() as seen:
        network("accuracy").fit(
            ((data.X, data.y) for _ in range(3)), steps_per_epoch=1, shuffle=False
        )
    assert (seen.findings, seen.unwatched) == ([], {"the labels inside a Keras data set"})
